package wire

import (
	"context"
	"net"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// RoomySocket returns the credentials of a Unix socket, which needs none. They
// are gRPC's only hook by which to enlarge its buffer, so that a batch fits and
// the two processes need not take turns.
func RoomySocket() credentials.TransportCredentials { return roomy{insecure.NewCredentials()} }

type roomy struct {
	credentials.TransportCredentials
}

func (r roomy) Clone() credentials.TransportCredentials { return r }

func (r roomy) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return r.TransportCredentials.ClientHandshake(ctx, authority, enlarge(conn))
}

func (r roomy) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return r.TransportCredentials.ServerHandshake(enlarge(conn))
}

func enlarge(conn net.Conn) net.Conn {
	if socket, ok := conn.(*net.UnixConn); ok {
		_ = socket.SetWriteBuffer(Window / 2) // a smaller one is only slower
	}
	return conn
}
