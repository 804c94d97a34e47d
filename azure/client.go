package azure

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

// config is how to reach one container.
type config struct {
	account, url string
	key, sas     string
	// provider is the last part of the name of Hadoop's class for OAuth tokens.
	provider, clientID, clientSecret, tokenURL, tenant, tokenFile string
}

// client is the connections and credentials for one configuration.
type client struct {
	config
	api     *container.Client
	err     error
	checked sync.Map
}

var clients objects.Clients[client]

// tuning starts the names that only tune Hadoop's connectors.
var tuning = strings.Fields(`account.hns account.expect account.throttling always.use.https analysis. atomic. block. buffered.
	concurrent createremotefilesystem data.blocks delete.threads disable. enable. http. io. list. oauth.token.fetch read. readahead
	rename.threads selfthrottling. skipusergroup ssl.channel user.agent write.`)

func clientFor(session map[string]string, name, account, suffix string) (*client, error) {
	s := objects.SettingsOf(session, "fs.azure.")
	dfs, blob := "."+account+".dfs."+suffix, "."+account+".blob."+suffix
	// As in Hadoop, an account's own setting comes before the one for all.
	get := func(setting string) string { return s.Get(setting+dfs, setting+blob, setting) }
	c := config{account: account, url: "https://" + blob[1:], key: get("account.key"),
		sas:      cmp.Or(s.Get("sas."+name+blob, "sas.fixed.token."+name+dfs), get("sas.fixed.token")),
		provider: get("account.oauth.provider.type"), clientID: get("account.oauth2.client.id"),
		clientSecret: get("account.oauth2.client.secret"),
		tokenURL:     get("account.oauth2.client.endpoint"),
		tenant:       get("account.oauth2.msi.tenant"), tokenFile: get("account.oauth2.token.file")}
	c.provider = c.provider[strings.LastIndexByte(c.provider, '.')+1:]
	switch auth := get("account.auth.type"); strings.ToLower(auth) {
	case "oauth":
		c.key, c.sas = "", ""
	case "sas":
		c.key, c.provider = "", ""
	case "sharedkey":
		c.sas, c.provider = "", ""
	case "":
	default:
		return nil, sparkerr.Unsupported("the fs.azure.account.auth.type %s", auth)
	}
	if c.key+c.sas+c.provider == "" {
		c.fromEnvironment()
	}
	if endpoint := get("abfs.endpoint"); strings.Contains(endpoint, "://") {
		c.url = strings.TrimRight(endpoint, "/") + "/" + account
	} else if endpoint != "" {
		c.url = "https://" + endpoint + "/" + account
	}
	c.url += "/" + name
	err := s.Check(func(setting, value string) bool {
		ofAnother := strings.Contains(setting, ".core.") &&
			(!strings.Contains(setting, "."+account+".") || strings.HasPrefix(setting, "sas."))
		return ofAnother || objects.StartsWithAny(setting, tuning) || strings.HasSuffix(value, ".FixedSASTokenProvider")
	})
	if err != nil {
		return nil, err
	}
	found := clients.For(c, []string{"AZURE_", "IDENTITY_", "MSI_"}, c.connect)
	return found, found.err
}

// fromEnvironment reads the variables of Azure's command line, if they are for this account.
func (c *config) fromEnvironment() {
	given := map[string]string{"AccountName": os.Getenv("AZURE_STORAGE_ACCOUNT"), "AccountKey": os.Getenv("AZURE_STORAGE_KEY"),
		"SharedAccessSignature": os.Getenv("AZURE_STORAGE_SAS_TOKEN")}
	if text := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); text != "" {
		clear(given)
		for part := range strings.SplitSeq(text, ";") {
			key, value, _ := strings.Cut(part, "=")
			given[key] = value
		}
	}
	if given["AccountName"] == c.account || strings.HasPrefix(given["BlobEndpoint"], c.url) {
		c.key, c.sas = given["AccountKey"], given["SharedAccessSignature"]
		c.url = strings.TrimRight(cmp.Or(given["BlobEndpoint"], c.url), "/")
	}
}

// connect makes no request.
func (c config) connect() *client {
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: &http.Client{Transport: objects.NewTransport()},
		Retry: policy.RetryOptions{MaxRetries: store.Attempts - 1, RetryDelay: store.Backoff(1), MaxRetryDelay: store.Patience}}}
	made := &client{config: c}
	var err error
	switch {
	case c.key != "":
		var key *container.SharedKeyCredential
		if key, err = container.NewSharedKeyCredential(c.account, c.key); err == nil {
			made.api, err = container.NewClientWithSharedKeyCredential(c.url, key, options)
		}
	case c.sas != "":
		made.api, err = container.NewClientWithNoCredential(c.url+"?"+strings.TrimPrefix(c.sas, "?"), options)
	default:
		var tokens azcore.TokenCredential
		if tokens, err = c.tokens(); err == nil {
			made.api, err = container.NewClient(c.url, tokens, options)
		}
	}
	if _, refused := errors.AsType[*sparkerr.Error](err); refused {
		made.err = err
	} else if err != nil {
		made.err = sparkerr.New("INVALID_OPTIONS", "The credentials for the account %s are not valid: %v.",
			c.account, objects.Failed(0, err.Error(), c.key, c.sas, c.clientSecret))
	}
	return made
}

func (c config) tokens() (azcore.TokenCredential, error) {
	switch c.provider {
	case "":
		return azidentity.NewDefaultAzureCredential(nil)
	case "ClientCredsTokenProvider":
		// It is such as https://login.microsoftonline.com/TENANT/oauth2/token.
		endpoint, err := url.Parse(c.tokenURL)
		if err != nil {
			return nil, err
		}
		tenant, _, _ := strings.Cut(strings.TrimPrefix(endpoint.Path, "/"), "/")
		options := new(azidentity.ClientSecretCredentialOptions)
		options.Cloud.ActiveDirectoryAuthorityHost = endpoint.Scheme + "://" + endpoint.Host
		return azidentity.NewClientSecretCredential(tenant, c.clientID, c.clientSecret, options)
	case "MsiTokenProvider":
		options := new(azidentity.ManagedIdentityCredentialOptions)
		if c.clientID != "" {
			options.ID = azidentity.ClientID(c.clientID)
		}
		return azidentity.NewManagedIdentityCredential(options)
	case "WorkloadIdentityTokenProvider":
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{ClientID: c.clientID, TenantID: c.tenant, TokenFilePath: c.tokenFile})
	}
	return nil, sparkerr.Unsupported("the fs.azure.account.oauth.provider.type %s", c.provider)
}
