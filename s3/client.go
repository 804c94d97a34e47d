package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/source/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// settingPrefix starts the settings by which Spark's users configure S3. They come before the environment.
const settingPrefix = "spark.hadoop.fs.s3a."

// refused starts the settings that would change who is asked, or how data is kept. The rest only tune Hadoop.
var refused = []string{"bucket.", "encryption.", "server-side-encryption", "assumed.", "acl.", "proxy.", "requester.", "create.storage."}

// client is the connections and credentials for one configuration.
type client struct {
	settings map[string]string
	api      plan.Pin
	// regions has those of the buckets that have turned out to lie elsewhere.
	regions sync.Map
}

// clients holds the latest few, so that queries share connections and credentials.
var clients struct {
	sync.Mutex
	byConfig map[string]*client
}

func clientFor(settings map[string]string) (*client, error) {
	own := map[string]string{}
	for key, value := range settings {
		if name, ok := strings.CutPrefix(key, settingPrefix); ok {
			if slices.ContainsFunc(refused, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				return nil, sparkerr.Unsupported("the setting %s", key)
			}
			own[name] = value
		}
	}
	key := fmt.Sprintf("%q %q", own, slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") }))
	clients.Lock()
	defer clients.Unlock()
	if clients.byConfig[key] == nil {
		if clients.byConfig == nil || len(clients.byConfig) >= 32 {
			clients.byConfig = map[string]*client{}
		}
		clients.byConfig[key] = &client{settings: own}
	}
	return clients.byConfig[key], nil
}

func (c *client) connect(ctx context.Context) (*api.Client, error) {
	options := []func(*config.LoadOptions) error{config.WithLogger(logging.Nop{}), config.WithRegion(c.settings["endpoint.region"])}
	if strings.HasSuffix(c.settings["aws.credentials.provider"], "AnonymousAWSCredentialsProvider") {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	} else if id := c.settings["access.key"]; id != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, c.settings["secret.key"], c.settings["session.token"])))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, errors.New(secret.Hide(err.Error()))
	}
	return api.NewFromConfig(cfg, c.configure), nil
}

func (c *client) configure(o *api.Options) {
	o.Region = cmp.Or(o.Region, "us-east-1")
	if endpoint := c.settings["endpoint"]; strings.Contains(endpoint, "://") {
		o.BaseEndpoint = &endpoint
	} else if endpoint != "" && strings.EqualFold(c.settings["connection.ssl.enabled"], "false") {
		o.BaseEndpoint = new("http://" + endpoint)
	} else if endpoint != "" {
		o.BaseEndpoint = new("https://" + endpoint)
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
func call[In, Out any](ctx context.Context, b *bucket, method func(*api.Client, context.Context, In, ...func(*api.Options)) (Out, error), in In) (out Out, err error) {
	c, err := plan.Once(ctx, &b.api, func() (*api.Client, error) { return b.connect(ctx) })
	if err != nil {
		return out, cmp.Or(ctx.Err(), err)
	}
	var keys aws.Credentials
	if provider := c.Options().Credentials; provider != nil {
		if keys, err = provider.Retrieve(ctx); err != nil {
			return out, cmp.Or(ctx.Err(), noCredentials(err))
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
	if r, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && (r.HTTPStatusCode() == http.StatusMovedPermanently || r.HTTPStatusCode() == http.StatusBadRequest) {
		// A write has read before it sends a body, so no body is sent twice here.
		if region := r.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != used {
			b.regions.Store(b.name, region)
			out, err = method(c, ctx, in, inRegion)
		}
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), b.describe(err, keys))
	}
	return out, err
}

func noCredentials(err error) error {
	if errors.As(err, new(*processcreds.ProviderError)) {
		// The message may quote what the process printed.
		return errors.New("the profile's credential_process gave no AWS credentials")
	}
	return fmt.Errorf("found no AWS credentials (%s). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; for a public bucket, "+
		"set %saws.credentials.provider to AnonymousAWSCredentialsProvider", secret.Hide(err.Error()), settingPrefix)
}

// failure is a request that failed. It does not wrap the SDK's error, which holds the signed request.
type failure struct {
	status int
	text   string
}

func (f *failure) Error() string { return f.text }

func (f *failure) Is(target error) bool {
	return target == fs.ErrNotExist && f.status == http.StatusNotFound || target == fs.ErrPermission && f.status == http.StatusForbidden
}

func statusOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return 0
}

func (b *bucket) describe(err error, keys aws.Credentials) error {
	f := &failure{text: err.Error()}
	if r, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		f.status, f.text = r.HTTPStatusCode(), r.Err.Error()
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() == "NoSuchBucket" {
		return sparkerr.New("PATH_NOT_FOUND", "The bucket %s does not exist.", b.root)
	} else if ok {
		f.text = fmt.Sprintf("S3 answers %d %s: %s", f.status, answer.ErrorCode(), strings.TrimSuffix(answer.ErrorMessage(), "."))
	}
	for _, key := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID} {
		if key != "" {
			f.text = strings.ReplaceAll(f.text, key, "***")
		}
	}
	f.text = secret.Hide(f.text)
	return f
}
