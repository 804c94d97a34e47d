//go:build cgo

// These tests are the contract that every cloud's store meets.
package objects_test

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/iskra-data/iskra"
	_ "github.com/iskra-data/iskra/azure"
	_ "github.com/iskra-data/iskra/gcs"
	_ "github.com/iskra-data/iskra/iceberg"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	_ "github.com/iskra-data/iskra/s3"
)

// cloud is how the tests reach one's server.
type cloud struct {
	// kin is another scheme for the same store, and host follows the bucket's name in a path.
	scheme, kin, host string
	variable, script  string
	// pageSize is a parameter of a listing.
	pageSize   string
	settings   func(endpoint string) map[string]string
	makeBucket func(endpoint string) error
	// sign is for a request that a test has changed.
	sign func(*http.Request) error
	made sync.Once
}

var (
	amazon = &cloud{scheme: "s3", kin: "s3a", variable: "ISKRA_TEST_S3", script: "seaweed", pageSize: "max-keys", sign: signForAmazon,
		settings: func(endpoint string) map[string]string {
			return map[string]string{"spark.hadoop.fs.s3a.endpoint": endpoint}
		},
		makeBucket: func(endpoint string) error { return send(http.MethodPut, endpoint+"/iskra-test", "", signForAmazon) },
	}
	google = &cloud{scheme: "gs", kin: "GS", variable: "ISKRA_TEST_GCS", script: "clouds", pageSize: "maxResults", sign: unsigned,
		settings: func(endpoint string) map[string]string {
			return map[string]string{"fs.gs.storage.root.url": endpoint, "fs.gs.auth.type": "UNAUTHENTICATED"}
		},
		makeBucket: func(endpoint string) error {
			return send(http.MethodPost, endpoint+"/storage/v1/b", `{"name": "iskra-test"}`, unsigned)
		},
	}
	microsoft = &cloud{scheme: "abfss", kin: "wasbs", host: "@iskra.dfs.core.windows.net", variable: "ISKRA_TEST_AZURE", script: "clouds",
		pageSize: "maxresults", sign: signForAzure,
		settings: func(endpoint string) map[string]string {
			return map[string]string{"fs.azure.abfs.endpoint": endpoint, "fs.azure.account.key.iskra.dfs.core.windows.net": azureKey}
		},
		makeBucket: func(endpoint string) error {
			_, err := azureClient(endpoint).CreateContainer(context.Background(), "iskra-test", nil)
			return err
		},
	}
	clouds = []*cloud{amazon, google, microsoft}
)

func eachCloud(t *testing.T, test func(*testing.T, *cloud)) {
	for _, c := range clouds {
		t.Run(c.scheme, func(t *testing.T) { test(t, c) })
	}
}

func (c *cloud) root() string { return c.scheme + "://iskra-test" + c.host }

func (c *cloud) endpoint(t *testing.T) string {
	return sessiontest.Needs(t, c.variable, "the URL of a server that .ci/"+c.script+" has started")
}

func (c *cloud) options(endpoint string) (options []iskra.Option) {
	for key, value := range c.settings(endpoint) {
		options = append(options, iskra.Setting(key, value))
	}
	return options
}

func send(method, url, body string, sign func(*http.Request) error) error {
	request, err := http.NewRequestWithContext(context.Background(), method, url, strings.NewReader(body))
	if err != nil {
		return err
	} else if err := sign(request); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func unsigned(*http.Request) error { return nil }

func signForAmazon(r *http.Request) error {
	hash := cmp.Or(r.Header.Get("X-Amz-Content-Sha256"), "UNSIGNED-PAYLOAD")
	r.Header.Set("X-Amz-Content-Sha256", hash)
	keys := aws.Credentials{AccessKeyID: sessiontest.Key, SecretAccessKey: sessiontest.Secret}
	return v4.NewSigner().SignHTTP(r.Context(), keys, r, hash, "s3", "us-east-1", time.Now())
}

var azureKey = base64.StdEncoding.EncodeToString([]byte(sessiontest.Secret))

// signForAzure is only for a listing.
func signForAzure(r *http.Request) error {
	text := "GET" + strings.Repeat("\n", 12) + "x-ms-date:" + r.Header.Get("X-Ms-Date") + "\nx-ms-version:" + r.Header.Get("X-Ms-Version") +
		"\n/iskra" + r.URL.Path
	for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
		text += "\n" + name + ":" + r.URL.Query().Get(name)
	}
	mac := hmac.New(sha256.New, []byte(sessiontest.Secret))
	mac.Write([]byte(text))
	r.Header.Set("Authorization", "SharedKey iskra:"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return nil
}

func azureClient(endpoint string) *azblob.Client {
	key, _ := azblob.NewSharedKeyCredential("iskra", azureKey)
	client, _ := azblob.NewClientWithSharedKeyCredential(endpoint+"/iskra", key, nil)
	return client
}

// markAzureFolder makes the blob that an account with a hierarchical namespace lists for a folder.
func markAzureFolder(endpoint, key string) error {
	_, err := azureClient(endpoint).UploadBuffer(context.Background(), "iskra-test", key, nil,
		&azblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})
	return err
}
