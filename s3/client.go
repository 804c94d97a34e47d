package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

// client is the connections and credentials for one configuration.
type client struct {
	settings map[string]string
	// providers names those of credentials, in the order to try them.
	providers []string
	api       plan.Pin
	checked   sync.Map
	// regions has those of the buckets that have turned out to lie elsewhere.
	regions sync.Map
}

var clients objects.Clients[client]

// clientFor takes the result of bucketSettings.
func clientFor(own map[string]string) (*client, error) {
	names, err := providerNames(own)
	if err != nil {
		return nil, err
	}
	return clients.For(own, []string{"AWS_"}, func() *client { return &client{settings: own, providers: names} }), nil
}

// regionalEndpoint matches the hosts of Amazon's that serve one region.
var regionalEndpoint = regexp.MustCompile(`[.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com\b`)

// centralEndpoint matches the one that Hadoop takes to mean each bucket's own region.
var centralEndpoint = regexp.MustCompile(`(?i)^https?://s3\.amazonaws\.com(:443|:80)?/*$`)

func loadConfig(ctx context.Context, settings map[string]string, more ...config.LoadOptionsFunc) (aws.Config, error) {
	region := settings["endpoint.region"]
	if match := regionalEndpoint.FindStringSubmatch(settings["endpoint"]); match != nil {
		region = cmp.Or(region, match[1])
	}
	options := []func(*config.LoadOptions) error{config.WithLogger(logging.Nop{}), config.WithRegion(region)}
	for _, option := range more {
		options = append(options, option)
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, errors.New(secret.Hide(err.Error()))
	}
	cfg.Region = cmp.Or(cfg.Region, "us-east-1")
	return cfg, nil
}

func (c *client) connect(ctx context.Context) (*api.Client, error) {
	cfg, err := loadConfig(ctx, c.settings)
	if err != nil {
		return nil, err
	}
	env, err := config.NewEnvConfig()
	if err != nil {
		return nil, err
	}
	if cfg.Credentials, err = (identity{c.settings, env, cfg}).firstProvider(ctx, c.providers); err != nil {
		return nil, err
	}
	return api.NewFromConfig(cfg, c.configure), nil
}

func (c *client) configure(o *api.Options) {
	if endpoint := c.settings["endpoint"]; strings.Contains(endpoint, "://") {
		o.BaseEndpoint = &endpoint
	} else if endpoint != "" && strings.EqualFold(c.settings["connection.ssl.enabled"], "false") {
		o.BaseEndpoint = new("http://" + endpoint)
	} else if endpoint != "" {
		o.BaseEndpoint = new("https://" + endpoint)
	}
	if centralEndpoint.MatchString(aws.ToString(o.BaseEndpoint)) {
		o.BaseEndpoint = nil
	}
	if strings.EqualFold(c.settings["endpoint.fips"], "true") {
		o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	// Few servers other than Amazon's have a host name for each bucket, or know all of its checksums.
	o.UsePathStyle = o.BaseEndpoint != nil
	if style, ok := c.settings["path.style.access"]; ok {
		o.UsePathStyle = strings.EqualFold(style, "true")
	}
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.Retryer = retry.AddWithErrorCodes(retry.NewStandard(func(r *retry.StandardOptions) {
		r.MaxAttempts, r.RateLimiter = store.Attempts, ratelimit.None
		r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return store.Backoff(attempt), nil })
		r.Retryables = append(r.Retryables, retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
	}), "ConditionalRequestConflict")
	if buildable, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
		o.HTTPClient = buildable.WithTimeout(15 * store.Patience).WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = 4*store.Requests, store.Patience
		})
	}
}

// call makes a request, in the bucket's own region. Its error holds no credentials.
func call[In, Out any](
	ctx context.Context, b *bucket, method func(*api.Client, context.Context, In, ...func(*api.Options)) (Out, error), in In,
) (out Out, err error) {
	c, err := plan.Once(ctx, &b.api, func() (*api.Client, error) { return b.connect(ctx) })
	if err != nil {
		return out, cmp.Or(ctx.Err(), err)
	}
	var keys aws.Credentials
	if provider := c.Options().Credentials; provider != nil {
		if keys, err = provider.Retrieve(ctx); err != nil {
			return out, cmp.Or(ctx.Err(), noCredentials(credentialsFailure(err)))
		}
	}
	var used string
	inRegion := func(o *api.Options) {
		if region, ok := b.regions.Load(b.name); ok {
			o.Region = region.(string)
		}
		used = o.Region
	}
	out, err = method(c, ctx, in, inRegion)
	if r, ok := errors.AsType[*smithyhttp.ResponseError](err); ok &&
		(r.HTTPStatusCode() == http.StatusMovedPermanently || r.HTTPStatusCode() == http.StatusBadRequest) {
		// A write has read before it sends a body, so no body is sent twice here.
		follow := !strings.EqualFold(b.settings["cross.region.access.enabled"], "false")
		if region := r.Response.Header.Get("X-Amz-Bucket-Region"); follow && region != "" && region != used {
			b.regions.Store(b.name, region)
			out, err = method(c, ctx, in, inRegion)
		}
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), b.describe(err, keys))
	}
	return out, err
}

func (b *bucket) describe(err error, keys aws.Credentials) error {
	status, text := 0, err.Error()
	if r, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status, text = r.HTTPStatusCode(), r.Err.Error()
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() == "NoSuchBucket" {
		return sparkerr.New("PATH_NOT_FOUND", "The bucket %s does not exist.", b.root)
	} else if ok {
		text = fmt.Sprintf("S3 answers %d %s: %s", status, answer.ErrorCode(), strings.TrimSuffix(answer.ErrorMessage(), "."))
	}
	return objects.Failed(status, text, keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID)
}
