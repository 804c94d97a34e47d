package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
)

const providerSetting = "aws.credentials.provider"

// identity is what credentials are found from.
type identity struct {
	settings map[string]string
	env      config.EnvConfig
	sdk      aws.Config
}

// provider stands for a Java class that finds credentials. It fails where there are none of its kind.
type provider func(identity, context.Context) (aws.CredentialsProvider, error)

// providers has the classes of Hadoop and of both of Amazon's Java SDKs, without their packages.
var providers = map[string]provider{
	"AnonymousAWSCredentialsProvider":         identity.anonymous,
	"AnonymousCredentialsProvider":            identity.anonymous,
	"SimpleAWSCredentialsProvider":            identity.simple,
	"TemporaryAWSCredentialsProvider":         identity.temporary,
	"EnvironmentVariableCredentialsProvider":  identity.environment,
	"ProfileCredentialsProvider":              identity.profile,
	"ProfileAWSCredentialsProvider":           identity.profile,
	"WebIdentityTokenCredentialsProvider":     identity.webIdentity,
	"WebIdentityTokenFileCredentialsProvider": identity.webIdentity,
	"ContainerCredentialsProvider":            identity.container,
	"InstanceProfileCredentialsProvider":      identity.instance,
	"IAMInstanceCredentialsProvider":          identity.containerOrInstance,
	"EC2ContainerCredentialsProviderWrapper":  identity.containerOrInstance,
	"DefaultAWSCredentialsProviderChain":      identity.sdkDefault,
	"DefaultCredentialsProvider":              identity.sdkDefault,
}

var knownPackage = regexp.MustCompile(
	`^(org\.apache\.hadoop\.fs\.s3a|com\.amazonaws|software\.amazon\.awssdk)\.(\w+\.)*`)

// providerNames returns the keys in providers of the classes to try, in order.
func providerNames(settings map[string]string) ([]string, error) {
	var names []string
	for _, class := range strings.Fields(strings.ReplaceAll(settings[providerSetting], ",", " ")) {
		name := knownPackage.ReplaceAllString(class, "")
		if providers[name] == nil {
			return nil, sparkerr.Unsupported("the class %s in the setting %s%s", class, s3aPrefix, providerSetting)
		}
		names = append(names, name)
	}
	switch {
	case names != nil:
		return names, nil
	case settings["session.token"] != "":
		return []string{"TemporaryAWSCredentialsProvider"}, nil
	case settings["access.key"] != "" || settings["secret.key"] != "":
		// Half a key is a mistake, and no reason to write as someone else.
		return []string{"SimpleAWSCredentialsProvider"}, nil
	}
	return []string{"DefaultCredentialsProvider"}, nil
}

// firstProvider returns the first of the named providers that has credentials. As in Hadoop, a client then keeps to it.
func (id identity) firstProvider(ctx context.Context, names []string) (aws.CredentialsProvider, error) {
	var reasons []string
	for _, name := range names {
		found, err := providers[name](id, ctx)
		if err == nil && found != (aws.AnonymousCredentials{}) {
			_, err = found.Retrieve(ctx)
		}
		if err == nil {
			return found, nil
		}
		reasons = append(reasons, name+": "+credentialsFailure(err))
	}
	return nil, noCredentials(strings.Join(reasons, "; "))
}

func credentialsFailure(err error) string {
	if errors.As(err, new(*processcreds.ProviderError)) {
		// The message may quote what the process printed.
		return "the profile's credential_process gave none"
	}
	return secret.Hide(err.Error())
}

func noCredentials(reason string) error {
	return fmt.Errorf("found no AWS credentials (%s). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "+
		"for a public bucket, set %s%s to AnonymousAWSCredentialsProvider", reason, s3aPrefix, providerSetting)
}

func (identity) anonymous(context.Context) (aws.CredentialsProvider, error) {
	return aws.AnonymousCredentials{}, nil
}

func (id identity) sdkDefault(context.Context) (aws.CredentialsProvider, error) {
	return id.sdk.Credentials, nil
}

func (id identity) simple(context.Context) (aws.CredentialsProvider, error) { return id.key("") }

func (id identity) temporary(context.Context) (aws.CredentialsProvider, error) {
	if id.settings["session.token"] == "" {
		return nil, errors.New("it needs " + s3aPrefix + "session.token")
	}
	return id.key(id.settings["session.token"])
}

func (id identity) key(token string) (aws.CredentialsProvider, error) {
	if id.settings["access.key"] == "" || id.settings["secret.key"] == "" {
		return nil, errors.New("it needs both " + s3aPrefix + "access.key and " + s3aPrefix + "secret.key")
	}
	return credentials.NewStaticCredentialsProvider(id.settings["access.key"], id.settings["secret.key"], token), nil
}

func (id identity) environment(context.Context) (aws.CredentialsProvider, error) {
	if !id.env.Credentials.HasKeys() {
		return nil, errors.New("the environment has no key")
	}
	return credentials.StaticCredentialsProvider{Value: id.env.Credentials}, nil
}

func (id identity) profile(ctx context.Context) (aws.CredentialsProvider, error) {
	// A profile that is asked for by name comes before a key in the environment.
	name := cmp.Or(id.env.SharedConfigProfile, "default")
	cfg, err := loadConfig(ctx, id.settings, config.WithSharedConfigProfile(name))
	if err != nil {
		return nil, err
	}
	for _, source := range cfg.ConfigSources {
		// For a profile that has none, the SDK would go on to the instance's role.
		if p, ok := source.(config.SharedConfig); ok && !p.Credentials.HasKeys() &&
			cmp.Or(p.RoleARN, p.CredentialProcess, p.SSOAccountID, p.LoginSession) == "" {
			return nil, fmt.Errorf("the profile %s has no credentials", name)
		}
	}
	return cfg.Credentials, nil
}

func (id identity) webIdentity(context.Context) (aws.CredentialsProvider, error) {
	if id.env.RoleARN == "" || id.env.WebIdentityTokenFilePath == "" {
		return nil, errors.New("it needs AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE")
	}
	token := stscreds.IdentityTokenFile(id.env.WebIdentityTokenFilePath)
	return aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(id.sdk), id.env.RoleARN, token,
		func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = id.env.RoleSessionName })), nil
}

var errNoContainer = errors.New("the environment names no container endpoint")

func (id identity) container(context.Context) (aws.CredentialsProvider, error) {
	address := id.env.ContainerCredentialsEndpoint
	if path := id.env.ContainerCredentialsRelativePath; path != "" {
		address = "http://169.254.170.2" + path
	}
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return nil, cmp.Or(err, errNoContainer)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	local := u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsLinkLocalUnicast() || u.Hostname() == "fd00:ec2::23"
	if u.Scheme != "https" && !local {
		return nil, errors.New("the container endpoint is neither https nor local")
	}
	return aws.NewCredentialsCache(endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.AuthorizationToken = id.env.ContainerAuthorizationToken
		if file := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
				token, err := os.ReadFile(file)
				return string(token), err
			})
		}
	})), nil
}

func (identity) instance(context.Context) (aws.CredentialsProvider, error) {
	return aws.NewCredentialsCache(ec2rolecreds.New()), nil
}

func (id identity) containerOrInstance(ctx context.Context) (aws.CredentialsProvider, error) {
	if found, err := id.container(ctx); !errors.Is(err, errNoContainer) {
		return found, err
	}
	return id.instance(ctx)
}
