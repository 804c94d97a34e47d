package gcs

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
)

func TestCredentialsReachTheStore(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			grant := r.FormValue("grant_type")
			fmt.Fprintf(w, `{"access_token": %q}`, grant[strings.LastIndexByte(grant, ':')+1:])
		} else {
			sent <- r.Header.Get("Authorization")
			fmt.Fprint(w, `{"size": "1"}`)
		}
	}))
	defer server.Close()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	key := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)}))
	account, _ := json.Marshal(map[string]string{"type": "service_account", "client_email": "a@b", "private_key": key,
		"token_uri": server.URL + "/token"})
	file := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(file, account, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	const signed = "Bearer jwt-bearer"
	for _, c := range []struct {
		want     string
		settings map[string]string
	}{
		{signed, map[string]string{}},
		{signed, map[string]string{"spark.hadoop.google.cloud.auth.service.account.json.keyfile": file, "fs.gs.project.id": "p"}},
		{signed, map[string]string{"fs.gs.auth.service.account.email": "a@b", "fs.gs.auth.service.account.private.key": key}},
		{"Bearer refresh_token", map[string]string{"fs.gs.auth.type": "USER_CREDENTIALS", "fs.gs.auth.refresh.token": "r"}},
		{"", map[string]string{"fs.gs.auth.type": "UNAUTHENTICATED"}},
	} {
		c.settings["fs.gs.storage.root.url"], c.settings["fs.gs.token.server.url"] = server.URL, server.URL+"/token"
		files, path, err := open("gs://logs/a", c.settings)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := files.Stat(t.Context(), path); err != nil {
			t.Fatal(err)
		} else if got := <-sent; got != c.want {
			t.Errorf("%.200v: got %q, want %q", c.settings, got, c.want)
		}
	}
}

func TestSettingsThatWouldBeIgnoredAreRefused(t *testing.T) {
	for _, name := range []string{"encryption.key", "requester.pays.mode", "auth.impersonation.service.account", "proxy.address"} {
		_, _, err := open("gs://logs/a", map[string]string{"spark.hadoop.fs.gs." + name: "value"})
		if !errors.Is(err, sparkerr.NotSupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
