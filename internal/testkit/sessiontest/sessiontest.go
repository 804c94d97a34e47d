// Package sessiontest has the short forms that tests of stores, databases and tables are written in.
package sessiontest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// Secret is the password of every server that .ci/run starts, and Key its name at the one for S3.
const Key, Secret = "iskra-test", "iskra-test-secret"

// Needs returns a variable that .ci/run sets. Without it the test is skipped, or in CI fails.
func Needs(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") == "true" {
		t.Fatalf("%s is not set", variable)
	} else if value == "" {
		t.Skipf("set %s to %s", variable, what)
	}
	return value
}

// IsolateClouds keeps the user's own settings from sending a test anywhere but to its server. It is for TestMain.
func IsolateClouds() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if cloud, _, _ := strings.Cut(name, "_"); cloud == "AWS" ||
			cloud == "AZURE" || cloud == "GOOGLE" || name == "STORAGE_EMULATOR_HOST" {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": os.Getenv("ISKRA_TEST_S3"),
		"AWS_ACCESS_KEY_ID": Key, "AWS_SECRET_ACCESS_KEY": Secret,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull} {
		os.Setenv(name, value)
	}
}

// Site is a test and its session.
type Site struct {
	*testing.T
	*iskra.Session
}

// Open returns one that is embedded and in UTC, unless the options say otherwise.
func Open(t *testing.T, options ...iskra.Option) Site {
	t.Helper()
	options = append([]iskra.Option{iskra.Remote(""), iskra.Setting("spark.sql.session.timeZone", "UTC")}, options...)
	session, err := iskra.Open(t.Context(), options...)
	s := Site{t, session}
	s.Must(err)
	t.Cleanup(func() { session.Close() })
	return s
}

// Must ends the test if there is an error.
func (s Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Query runs SQL that must not fail.
func (s Site) Query(format string, args ...any) iskra.DataFrame {
	s.Helper()
	df, err := s.SQL(s.Context(), fmt.Sprintf(format, args...))
	s.Must(err)
	return df
}

// Rows returns a frame's rows on one line, such as "{1, a} {2, b}".
func (s Site) Rows(df iskra.DataFrame) (string, error) {
	rows, err := iskra.Collect[string](s.Context(), df.SelectExpr("CAST(struct(*) AS STRING)"))
	return strings.Join(rows, " "), err
}

// Expect compares a frame's Rows.
func (s Site) Expect(df iskra.DataFrame, want string) {
	s.Helper()
	if got, err := s.Rows(df); err != nil || got != want {
		s.Errorf("got  %s (error: %v)\nwant %s", got, err, want)
	}
}

// ExpectFailure is ExpectError for a frame's Rows.
func (s Site) ExpectFailure(df iskra.DataFrame, condition sparkerr.Condition, mention string) {
	s.Helper()
	_, err := s.Rows(df)
	s.ExpectError(err, condition, mention)
}

// ExpectError also checks that the message does not show the Secret.
func (s Site) ExpectError(err error, condition sparkerr.Condition, mention string) {
	s.Helper()
	if !errors.Is(err, condition) || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), Secret) {
		s.Errorf("got the error %v, want %s with %q and no secret", err, condition, mention)
	}
}
