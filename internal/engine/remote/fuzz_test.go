package remote

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
)

// FuzzAddress only parses: it connects to nothing.
func FuzzAddress(f *testing.F) {
	const secret = "hunter2hunter2"
	fuzztest.Text(f, []string{"sc://localhost", "sc://]", "sc://[::1]:15002/;use_ssl=false;user_id=a%20b;x-team=7",
		"sc://spark.example:443/;session_id=0", "sc://localhost/«;a=b»"}, func(t *testing.T, text string) {
		a, err := parseAddress(text + ";token=" + secret)
		if !fuzztest.Accepted(t, err) {
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the error shows the token: %v", err)
			}
			return
		}
		host, _, err := net.SplitHostPort(a.hostPort)
		if err != nil || strings.Contains(a.hostPort, secret) && !strings.Contains(text, secret) {
			t.Fatalf("the host is %q: %v", a.hostPort, err)
		}
		if ip, _ := netip.ParseAddr(host); !a.secure && host != "localhost" && !ip.IsLoopback() {
			t.Errorf("the token would go to %s in the clear", host)
		}
	})
}
