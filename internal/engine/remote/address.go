package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"math"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/iskra-data/iskra/sparkerr"
)

// connectTimeout is how long a server may take to accept a connection.
const connectTimeout = 5 * time.Second

// address is a parsed connection string: sc://host:port/;name=value;…
type address struct {
	hostPort          string
	secure            bool
	userID, userAgent string
	sessionID         string
	// headers go with every call.
	headers map[string]string
}

// parseAddress never quotes the text in an error, since it may hold a token.
func parseAddress(text string) (*address, error) {
	bad := func(problem string) (*address, error) {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE",
			"The cluster's address %s. Write it as sc://host:port/;name=value;name=value.", problem)
	}
	base, params, _ := strings.Cut(text, ";")
	u, err := url.Parse(base)
	switch {
	case !strings.HasPrefix(text, "sc://"):
		return bad("does not start with sc://")
	case err != nil || u.Hostname() == "" || strings.ContainsAny(u.Hostname(), "[]"):
		return bad("has no valid host and port")
	case u.Path != "" && u.Path != "/" || u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return bad("has a path, a user or a query")
	}
	a := &address{hostPort: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "15002")), headers: map[string]string{}}
	a.userID, a.userAgent = cmp.Or(os.Getenv("SPARK_USER"), os.Getenv("USER"), os.Getenv("USERNAME")), "iskra"
	token := os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")
	for param := range strings.FieldsFuncSeq(params, func(r rune) bool { return r == ';' }) {
		name, value, ok := strings.Cut(param, "=")
		if value, err = url.PathUnescape(value); !ok || err != nil {
			return bad("has a parameter that is not name=value")
		}
		name = strings.ToLower(name)
		switch name {
		case "token":
			token = value
		case "use_ssl":
			if a.secure, err = strconv.ParseBool(value); err != nil {
				return bad("has a use_ssl that is not true or false")
			}
		case "user_id":
			a.userID = value
		case "user_agent":
			a.userAgent = value
		case "session_id":
			a.sessionID = value
			if uuid.Validate(value) != nil {
				return bad("has a session_id that is not a UUID")
			}
		case "grpc_max_message_size": // there is no limit
		default:
			a.headers[name] = value
		}
	}
	if token != "" {
		// A token travels in the clear only within this machine.
		ip, _ := netip.ParseAddr(u.Hostname())
		a.secure = a.secure || u.Hostname() != "localhost" && !ip.IsLoopback()
		a.headers["authorization"] = "Bearer " + token
	}
	return a, nil
}

// GetRequestMetadata gives gRPC the headers.
func (a *address) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return a.headers, nil
}

// RequireTransportSecurity leaves that choice to parseAddress.
func (a *address) RequireTransportSecurity() bool { return false }

// dial returns a connection, which opens at its first call.
func (a *address) dial() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if a.secure {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	return grpc.NewClient("passthrough:///"+strings.ReplaceAll(a.hostPort, "%", "%25"),
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(a),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			MinConnectTimeout: connectTimeout,
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second},
		}),
		// Spark drops a client that pings more often than every five minutes.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 6 * time.Minute}),
	)
}
