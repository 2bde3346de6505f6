package stage

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

var (
	firstPort  = rand.Int32N(10_000)
	portsTaken atomic.Int32
)

// Listen takes a free port on loopback that can be let go and taken again: it is below
// those that the system hands to any connection, and this process offers it to nobody else.
func Listen() (listener net.Listener, err error) {
	for range 100 {
		if listener, err = listenAt(fmt.Sprint("127.0.0.1:", 10_000+(firstPort+portsTaken.Add(1))%10_000)); err == nil {
			break
		}
	}
	return listener, err
}

func listenAt(address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", address)
}
