//go:build cgo

package s3

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestMain(m *testing.M) {
	sessiontest.IsolateClouds()
	m.Run()
}

// pairs reads settings of the form key=value, with spaces between them.
func pairs(text string) map[string]string {
	settings := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		settings[key] = value
	}
	return settings
}

func TestWhichSettingWins(t *testing.T) {
	for given, want := range map[string]string{
		"spark.hadoop.fs.s3a.endpoint=a":                                             "endpoint=a",
		"spark.hadoop.fs.s3a.endpoint=a fs.s3a.endpoint=b":                           "endpoint=b",
		"spark.hadoop.fs.s3a.endpoint=a fs.s3a.endpoint=":                            "",
		"spark.hadoop.fs.s3a.bucket.logs.endpoint=a fs.s3a.endpoint=b":               "endpoint=a",
		"spark.hadoop.fs.s3a.bucket.logs.endpoint=a fs.s3a.bucket.logs.endpoint=b":   "endpoint=b",
		"fs.s3a.bucket.other.endpoint=a fs.s3a.bucket.other.acl.default=Private":     "",
		"fs.s3a.bucket.logs.eu.endpoint=a fs.s3a.bucket.logs.eu.acl.default=Private": "",
		"fs.s3a.acl.default=Private fs.s3a.bucket.logs.acl.default=":                 "",
		"fs.s3a.connection.maximum=9 fs.s3a.committer.name=magic fs.s3a.bucket.probe=0 fs.s3a.fast.upload=true " +
			"fs.s3a.requester.pays.enabled=FALSE fs.s3a.impl=org.apache.hadoop.fs.s3a.S3AFileSystem " +
			"fs.s3a.bucket.all.committer.magic.enabled=true fs.s3.maxretries=3": "",
	} {
		if got, err := bucketSettings(pairs(given), "s3", "logs"); err != nil || !maps.Equal(got, pairs(want)) {
			t.Errorf("%s: got %v (error: %v), want %s", given, got, err, want)
		}
	}
}

func TestSettingsThatWouldBeIgnoredAreRefused(t *testing.T) {
	keys := []string{"fs.s3.awsAccessKeyId", "spark.hadoop.hadoop.security.credential.provider.path", "fs.s3a.endpont"}
	for name := range strings.FieldsSeq(`encryption.algorithm encryption.key server-side-encryption-algorithm
		server-side-encryption.key assumed.role.arn assumed.role.sts.endpoint acl.default proxy.host impl
		requester.pays.enabled create.storage.class create.header.x accesspoint.arn accesspoint.required
		access.grants.enabled signing-algorithm custom.signers http.signer.class delegation.token.binding
		s3.client.factory.impl security.credential.provider.path object.content.encoding auth.profile.name
		client.s3.custom.headers aws.credentials.provider aws.credentials.provider.mapping fs.s3a.secret.key
		committer.staging.conflict-mode`) {
		keys = append(keys, s3aPrefix+name, settingPrefix+name, s3aPrefix+"bucket.logs."+name)
	}
	for _, key := range keys {
		_, _, err := open("s3://logs/a", map[string]string{key: "value"})
		name := key[strings.LastIndexByte(key, '.'):]
		if !errors.Is(err, sparkerr.NotSupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", key, err)
		}
	}
	if _, _, err := open("s3://logs/a", pairs("fs.s3a.secret.key=${env.KEY}")); !errors.Is(err, sparkerr.NotSupported) {
		t.Errorf("a variable: got %v", err)
	}
	_, err := iskra.Open(t.Context(), iskra.Setting("spark.hadoop.fs.defaultFS", "s3a://logs"))
	if !errors.Is(err, sparkerr.NotSupported) {
		t.Errorf("another default file system: got %v", err)
	}
}

// handlerClient answers each request in this process, whatever its host.
type handlerClient http.HandlerFunc

func (h handlerClient) Do(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	h(answer, r)
	return answer.Result(), nil
}

// headThrough asks for an object of the bucket logs, with handler in the place of the network.
func headThrough(t *testing.T, settings string, handler http.HandlerFunc) error {
	t.Helper()
	own, err := bucketSettings(pairs(settings), "s3", "logs")
	if err != nil {
		return err
	}
	names, err := providerNames(own)
	if err != nil {
		return err
	}
	b := &bucket{client: &client{settings: own, providers: names}, name: "logs", root: "s3://logs"}
	connected, err := b.connect(t.Context())
	if err != nil {
		return err
	}
	b.api.Set(api.New(connected.Options(), func(o *api.Options) { o.HTTPClient = handlerClient(handler) }))
	_, err = b.Head(t.Context(), "a")
	return err
}

func TestAmazonsEndpoints(t *testing.T) {
	const central, home = "fs.s3a.endpoint=s3.amazonaws.com ", "s3.eu-north-1"
	for settings, want := range map[string]string{
		central: "s3.us-east-1 " + home,
		central + "fs.s3a.cross.region.access.enabled=false": "s3.us-east-1",
		central + "fs.s3a.endpoint.fips=true":                "s3-fips.us-east-1 s3-fips.eu-north-1",

		"fs.s3a.endpoint=https://s3.amazonaws.com/ fs.s3a.endpoint.region=us-west-2": "s3.us-west-2 " + home,
		"fs.s3a.endpoint=s3.eu-north-1.amazonaws.com fs.s3a.path.style.access=false": home,
	} {
		var hosts []string
		err := headThrough(t, settings, func(w http.ResponseWriter, r *http.Request) {
			hosts = append(hosts, strings.TrimSuffix(strings.TrimPrefix(r.URL.Host, "logs."), ".amazonaws.com"))
			if !strings.Contains(r.URL.Host, "eu-north-1") ||
				!strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
				w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
				w.WriteHeader(http.StatusMovedPermanently)
			}
		})
		if got := strings.Join(hosts, " "); got != want || (err == nil) != strings.Contains(want, "eu-north-1") {
			t.Errorf("%s: asked %s (error: %v), want %s", settings, got, err, want)
		}
	}
}

func TestProvidersAreTriedInOrder(t *testing.T) {
	roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("WebIdentityToken") == "pass" {
			fmt.Fprint(w, `<R><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>web</AccessKeyId>
				<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
				<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></R>`)
		} else if r.Header.Get("Authorization") == "pass" {
			fmt.Fprint(w, `{"AccessKeyId": "container", "SecretAccessKey": "s"}`)
		}
	}))
	defer roles.Close()
	profiles, token := filepath.Join(t.TempDir(), "profiles"), filepath.Join(t.TempDir(), "token")
	err := errors.Join(os.WriteFile(token, []byte("pass"), 0o600),
		os.WriteFile(profiles, []byte("[default]\naws_access_key_id=profile\naws_secret_access_key=s\n[bare]\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	const (
		simple      = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider,"
		temporary   = "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider,"
		anonymous   = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider,"
		role        = "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider,"
		environment = "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider,"
		profile     = "com.amazonaws.auth.profile.ProfileCredentialsProvider,"
		web         = "com.amazonaws.auth.WebIdentityTokenCredentialsProvider,"
		key         = "fs.s3a.access.key=set fs.s3a.secret.key=s"
		session     = key + " fs.s3a.session.token=+token"
	)
	for i, c := range []struct{ list, settings, env, want string }{
		{"", "", "", sessiontest.Key},
		{"", key, "", "set"},
		{"", session, "", "set+token"},
		{"", "fs.s3a.secret.key=s", "", "error"},
		{simple + anonymous, key, "", "set"},
		{simple + anonymous, "", "", "anonymous"},
		{anonymous + simple, key, "", "anonymous"},
		{simple + temporary, session, "", "set"},
		{temporary + simple, session, "", "set+token"},
		{temporary + environment + simple, key, "", sessiontest.Key},
		{environment + simple, key, "AWS_ACCESS_KEY_ID=", "set"},
		{simple, "", "", "error"},
		{role, key, "", "error"},
		{role + web + profile + simple, key, "", "set"},
		{profile + environment, "", "AWS_SHARED_CREDENTIALS_FILE=" + profiles, "profile"},
		{profile + environment, "", "AWS_PROFILE=bare AWS_SHARED_CREDENTIALS_FILE=" + profiles, sessiontest.Key},
		{role + environment, "", "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + roles.URL +
			" AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + token, "container"},
		{web + environment, "", "AWS_ROLE_ARN=arn:aws:iam::1:role/r AWS_WEB_IDENTITY_TOKEN_FILE=" + token, "webt"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Setenv("AWS_ENDPOINT_URL", roles.URL)
			for name, value := range pairs(c.env) {
				t.Setenv(name, value)
			}
			got := "error"
			settings := c.settings + " " + s3aPrefix + providerSetting + "=" + c.list
			err := headThrough(t, settings, func(_ http.ResponseWriter, r *http.Request) {
				got = "anonymous"
				if _, credential, signed := strings.Cut(r.Header.Get("Authorization"), "Credential="); signed {
					got = strings.Split(credential, "/")[0] + r.Header.Get("X-Amz-Security-Token")
				}
			})
			if got != c.want || (err != nil) != (got == "error") {
				t.Errorf("%v: got %s (error: %v)", c, got, err)
			}
		})
	}
}
