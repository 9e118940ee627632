package kafka_test

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// outage cuts the connections to all the brokers, and then a number of new ones.
type outage struct {
	mutex    sync.Mutex
	open     []net.Conn
	refusals int
}

func (o *outage) begin(refusals int) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, conn := range o.open {
		_ = conn.Close()
	}
	o.open, o.refusals = nil, refusals
}

func (o *outage) admit(conn net.Conn) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.refusals > 0 {
		o.refusals--
		_ = conn.Close()
		return
	}
	o.open = append(o.open, conn)
}

type listener struct {
	net.Listener
	*outage
}

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.admit(conn)
	}
	return conn, err
}

func TestAStreamWaitsOutAnOutageOfAllBrokers(t *testing.T) {
	const refusals = 6
	var source, sink outage
	behind := func(o *outage) kfake.Opt {
		return kfake.ListenFn(func(network, address string) (net.Listener, error) {
			inner, err := new(net.ListenConfig).Listen(context.Background(), network, address)
			return listener{inner, o}, err
		})
	}
	from, to := newFixture(t, behind(&source)), newFixture(t, behind(&sink))
	records := from.ReadStream(from.dataset(fromEarliest)).Select("value")
	q := lo.Must(records.WriteStream(t.Context(), dfio.Kafka(to.brokers, topic), dataframe.ProcessingTime(1000*time.Hour)))
	for _, word := range []string{"a", "b"} {
		check(t, q.ProcessAllAvailable(t.Context()))
		from.produce(0, word)
		source.begin(refusals)
		sink.begin(refusals / 2)
		check(t, q.ProcessAllAvailable(t.Context()))
	}
	check(t, q.Stop())
	frametest.Want(t, to.Read(to.dataset()).SelectExpr("string(value) AS word").OrderBy("word"), "a; b")
}
