// Package kafkatest runs a fake Kafka cluster for tests.
package kafkatest

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Partitions is how many each topic has.
const Partitions = 7

// A Cluster is a kfake cluster that can be taken down.
type Cluster struct {
	*kfake.Cluster
	t *testing.T

	mu          sync.Mutex
	down        bool
	connections []net.Conn
}

// Start runs a cluster with one topic until the test ends.
func Start(t *testing.T, topic string, options ...kfake.Opt) *Cluster {
	t.Helper()
	c := &Cluster{t: t}
	listen := kfake.ListenFn(func(network, address string) (net.Listener, error) {
		inner, err := net.Listen(network, address)
		return listener{inner, c}, err
	})
	var err error
	if c.Cluster, err = kfake.NewCluster(append(options, listen, kfake.SeedTopics(Partitions, topic))...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// URL returns the sink's URL for a topic.
func (c *Cluster) URL(topic string) string {
	return "kafka://" + strings.Join(c.ListenAddrs(), ",") + "/" + topic
}

// SetDown begins or ends an outage, in which every connection is closed.
func (c *Cluster) SetDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down = down; down {
		for _, connection := range c.connections {
			_ = connection.Close() // it may be closed already
		}
		c.connections = nil
	}
}

// Read returns all the records of a topic, in order within each partition.
func (c *Cluster) Read(topic string) (records []*kgo.Record) {
	c.t.Helper()
	stored := 0
	for _, partition := range c.PartitionInfos(topic) {
		stored += int(partition.HighWatermark)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.ListenAddrs()...), kgo.ConsumeTopics(topic))
	if err != nil {
		c.t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	for len(records) < stored {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			c.t.Fatal(err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

type listener struct {
	net.Listener
	cluster *Cluster
}

func (l listener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.cluster.mu.Lock()
	defer l.cluster.mu.Unlock()
	if l.cluster.down {
		return connection, connection.Close()
	}
	l.cluster.connections = append(l.cluster.connections, connection)
	return connection, nil
}
