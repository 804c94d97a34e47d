package azure

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
)

// pairs reads settings of the form name=value, with spaces between them. ACCOUNT stands for the account's host.
func pairs(text string) map[string]string {
	settings := map[string]string{}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(text, "ACCOUNT", "shop.dfs.core.windows.net")) {
		name, value, _ := strings.Cut(pair, "=")
		settings["spark.hadoop.fs.azure."+name] = value
	}
	return settings
}

func TestWhichCredentialsWin(t *testing.T) {
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=shop;AccountKey=envy;BlobEndpoint=http://127.0.0.1:1/shop")
	const oauth = "account.auth.type.ACCOUNT=OAuth " +
		"account.oauth.provider.type=org.apache.hadoop.fs.azurebfs.oauth2.ClientCredsTokenProvider " +
		"account.oauth2.client.id=i account.oauth2.client.secret=s account.oauth2.client.endpoint=https://127.0.0.1:1/tenant/oauth2/token "
	const home = "https://shop.blob.core.windows.net/logs "
	for given, want := range map[string]string{
		"": "http://127.0.0.1:1/shop/logs envy",
		"account.key=all4 account.key.ACCOUNT=mine":                            home + "mine",
		"account.key.other.dfs.core.windows.net=them account.key=all4":         home + "all4",
		"account.key=all4 account.auth.type=SAS sas.fixed.token.ACCOUNT=sig=1": home + "sig=1",
		"sas.logs.shop.blob.core.windows.net=sig=2 io.retry.max.retries=3":     home + "sig=2",
		oauth + "account.key=all4":                                             home + "ClientCredsTokenProvider",
	} {
		c, err := clientFor(pairs(given), "logs", "shop", "core.windows.net")
		if err != nil {
			t.Fatalf("%s: %v", given, err)
		} else if got := fmt.Sprint(c.url, " ", c.key, c.sas, c.provider); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestWhatWouldBeIgnoredOrMisledIsRefused(t *testing.T) {
	for _, given := range []string{"account.auth.type=Custom", "encryption.encoded.client-provided-key.ACCOUNT=k",
		"account.keyprovider.ACCOUNT=my.Class", "account.oauth.provider.type=my.Class", "sas.token.provider.type=my.Class"} {
		if _, _, err := open("abfss://logs@shop.dfs.core.windows.net/a", pairs(given)); !errors.Is(err, sparkerr.NotSupported) {
			t.Errorf("%s: got %v", given, err)
		}
	}
	for _, path := range []string{"abfss://logs/a", "abfss://logs@shop.dfs.core.windows.net.invalid/a", "wasb://logs@shop.blob.invalid/a"} {
		if _, _, err := open(path, pairs("account.key=all4")); !errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
