package server

import "net"

// wantsTLS is for a client that would otherwise retry for minutes, and say nothing.
const wantsTLS = "A client asked for TLS, which this server lacks. PySpark 3.5 does so if its URL has a token. Give it this URL:\n%s"

// plainListener notices connections that start with a TLS handshake.
type plainListener struct {
	net.Listener
	sawTLS func()
}

func (l plainListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &plainConn{Conn: conn, sawTLS: l.sawTLS}, nil
}

type plainConn struct {
	net.Conn
	// sawTLS is nil after the first byte.
	sawTLS func()
}

func (c *plainConn) Read(b []byte) (int, error) {
	const handshakeRecord = 22 // RFC 8446, section 5.1
	n, err := c.Conn.Read(b)
	if n > 0 && c.sawTLS != nil {
		if b[0] == handshakeRecord {
			c.sawTLS()
		}
		c.sawTLS = nil
	}
	return n, err
}
