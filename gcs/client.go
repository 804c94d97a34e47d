package gcs

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store/objects"
	"github.com/iskra-data/iskra/sparkerr"
)

// config is what the settings of Hadoop's connector say.
type config struct {
	root, auth, tokenURL string
	// A service account has a key file, or its parts.
	keyFile, email, keyID, key string
	// These are a user's.
	clientID, clientSecret, refreshToken string
}

// client is the connections and credentials for one configuration.
type client struct {
	config
	api     plan.Pin
	checked sync.Map
}

var clients objects.Clients[client]

// tuning starts the names that only tune the connector.
var tuning = strings.Fields(
	`impl project.id auth.service.account.enable application.name batch. block.size bucket.delete checksum. client.type
	copy. create.items glob. grpc. http. implicit.dir inputstream. io. lazy.init list. max. outputstream. path.encoding performance.
	reported.permissions rewrite. status. trace. vectored.`)

func clientFor(session map[string]string) (*client, error) {
	s := objects.SettingsOf(session, "google.cloud.", "fs.gs.")
	const account = "auth.service.account."
	c := config{root: s.Get("storage.root.url"), auth: strings.ToUpper(s.Get("auth.type")), tokenURL: s.Get("token.server.url"),
		keyFile: s.Get(account + "json.keyfile"), email: s.Get(account + "email"), keyID: s.Get(account + "private.key.id"),
		key: s.Get(account + "private.key"), clientID: s.Get("auth.client.id"), clientSecret: s.Get("auth.client.secret"),
		refreshToken: s.Get("auth.refresh.token")}
	if strings.EqualFold(s.Get("auth.null.enable"), "true") {
		c.auth = cmp.Or(c.auth, "UNAUTHENTICATED")
	}
	if host := os.Getenv("STORAGE_EMULATOR_HOST"); host != "" && c.root == "" {
		c.root, c.auth = host, "UNAUTHENTICATED"
		if !strings.Contains(host, "://") {
			c.root = "http://" + host
		}
	}
	err := s.Check(func(name, value string) bool {
		return objects.StartsWithAny(name, tuning) || name == "requester.pays.mode" && strings.EqualFold(value, "DISABLED")
	})
	return clients.For(c, []string{"GOOGLE_", "GCE_", "CLOUDSDK_"}, func() *client { return &client{config: c} }), err
}

func (c *client) connect() (*storage.Service, error) {
	// A source of tokens keeps its context, so this cannot be that of one query.
	ctx := context.Background()
	tokens, err := c.tokens(ctx)
	if _, refused := errors.AsType[*sparkerr.Error](err); refused {
		return nil, err
	} else if err != nil {
		return nil, objects.Failed(0, "there are no credentials for Google Cloud Storage: "+err.Error(),
			c.key, c.clientSecret, c.refreshToken)
	}
	var transport http.RoundTripper = objects.NewTransport()
	if tokens != nil {
		transport = &oauth2.Transport{Source: tokens, Base: transport}
	}
	return storage.NewService(ctx, option.WithHTTPClient(&http.Client{Transport: transport}),
		option.WithEndpoint(strings.TrimRight(cmp.Or(c.root, "https://storage.googleapis.com"), "/")+"/storage/v1/"))
}

// tokens returns nil for requests without credentials.
func (c *client) tokens(ctx context.Context) (oauth2.TokenSource, error) {
	const scope = storage.DevstorageReadWriteScope
	switch {
	case c.auth == "UNAUTHENTICATED":
		return nil, nil
	case c.auth == "COMPUTE_ENGINE":
		return google.ComputeTokenSource("", scope), nil
	case c.auth == "USER_CREDENTIALS":
		user := oauth2.Config{ClientID: c.clientID, ClientSecret: c.clientSecret, Endpoint: google.Endpoint}
		user.Endpoint.TokenURL = cmp.Or(c.tokenURL, user.Endpoint.TokenURL)
		return user.TokenSource(ctx, &oauth2.Token{RefreshToken: c.refreshToken}), nil
	case c.auth == "SERVICE_ACCOUNT_JSON_KEYFILE" || c.auth == "" && c.keyFile != "":
		text, err := os.ReadFile(c.keyFile)
		if err != nil {
			return nil, err
		}
		account, err := google.JWTConfigFromJSON(text, scope)
		if err != nil {
			return nil, err
		}
		account.TokenURL = cmp.Or(c.tokenURL, account.TokenURL)
		return account.TokenSource(ctx), nil
	case c.auth == "" && c.key != "":
		account := jwt.Config{Email: c.email, PrivateKeyID: c.keyID, PrivateKey: []byte(strings.ReplaceAll(c.key, `\n`, "\n")),
			Scopes: []string{scope}, TokenURL: cmp.Or(c.tokenURL, google.JWTTokenURL)}
		return account.TokenSource(ctx), nil
	case c.auth == "" || c.auth == "APPLICATION_DEFAULT":
		return google.DefaultTokenSource(ctx, scope)
	}
	return nil, sparkerr.Unsupported("the fs.gs.auth.type %s", c.auth)
}
