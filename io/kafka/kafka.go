// Package kafka lets [github.com/gleed/gleed/io.Kafka] reach brokers, through twmb/franz-go. Import it for that effect:
//
//	import _ "github.com/gleed/gleed/io/kafka"
package kafka

import (
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/kafka"
)

func init() { storage.NewTopic = kafka.New }
