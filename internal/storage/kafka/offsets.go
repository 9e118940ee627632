package kafka

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gleed/gleed/internal/base/errs"
)

// What Spark and Kafka's protocol write for the two ends of a partition.
const earliest, latest = -2, -1

// partition names one.
type partition struct {
	Topic  string `json:"topic"`
	Number int32  `json:"partition"`
}

func (p partition) String() string { return fmt.Sprintf("partition %d of %s", p.Number, p.Topic) }

// extent is the records of a partition from one offset up to but without another.
type extent struct {
	partition
	// TopicID tells a topic from an earlier one of its name. Old brokers give none.
	TopicID string `json:"topicId"`
	From    int64  `json:"from"`
	To      int64  `json:"to"`
}

func (e extent) size() int64 { return e.To - e.From }

func totalSize(extents []extent) int64 { return lo.SumBy(extents, extent.size) }

// extents returns what the topics have, short of any transaction that is still open.
func (t *topics) extents(ctx context.Context, client *kgo.Client) ([]extent, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range t.names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	metadata, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	var found []extent
	for _, topic := range metadata.Topics {
		name := lo.FromPtr(topic.Topic)
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return nil, fmt.Errorf("the topic %s: %w", name, err)
		}
		for number := range topic.Partitions {
			found = append(found, extent{partition: partition{name, int32(number)}, TopicID: idText(topic.TopicID)})
		}
	}
	starts, err := listOffsets(ctx, client, found, earliest)
	if err != nil {
		return nil, err
	}
	ends, err := listOffsets(ctx, client, found, latest)
	for i, e := range found {
		found[i].From, found[i].To = starts[e.partition], ends[e.partition]
	}
	return found, err
}

func idText(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// differ reports whether two ids are known to be those of different topics.
func differ(a, b string) bool { return a != b && a != "" && b != "" }

func listOffsets(ctx context.Context, client *kgo.Client, extents []extent, end int64) (map[partition]int64, error) {
	const readCommitted = 1
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	for name, some := range lo.GroupBy(extents, func(e extent) string { return e.Topic }) {
		topic := kmsg.ListOffsetsRequestTopic{Topic: name}
		for _, e := range some {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = e.Number, end
			topic.Partitions = append(topic.Partitions, p)
		}
		request.Topics = append(request.Topics, topic)
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	offsets := map[partition]int64{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			at := partition{topic.Topic, p.Partition}
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("%s: %w", at, passing{err})
			}
			offsets[at] = p.Offset
		}
	}
	if len(offsets) < len(extents) {
		return nil, passing{errors.New("the brokers left out the offsets of a partition")}
	}
	return offsets, nil
}

// passing is the error of a partition that exists, but whose leader may be changing.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// startsOf returns, as empty extents, where the option StartingOffsets says to start.
func startsOf(option string, found []extent) ([]extent, error) {
	choose := func(partition) (int64, bool) { return earliest, true }
	switch strings.ToLower(strings.TrimSpace(option)) {
	case "earliest":
	case "latest":
		choose = func(partition) (int64, bool) { return latest, true }
	default:
		var given map[string]map[int32]int64
		if err := json.Unmarshal([]byte(option), &given); err != nil {
			return nil, errs.New("INVALID_OPTIONS",
				`StartingOffsets must be earliest, latest or JSON such as {"orders":{"0":23}}: %w`, err)
		}
		if count := lo.SumBy(lo.Values(given), func(m map[int32]int64) int { return len(m) }); count > len(found) {
			return nil, errs.New("INVALID_OPTIONS", "StartingOffsets names %d partitions, but there are %d", count, len(found))
		}
		choose = func(p partition) (offset int64, isGiven bool) {
			offset, isGiven = given[p.Topic][p.Number]
			return offset, isGiven
		}
	}
	return lo.MapErr(found, func(e extent, _ int) (extent, error) {
		switch offset, isGiven := choose(e.partition); {
		case !isGiven || offset < earliest:
			return e, errs.New("INVALID_OPTIONS", "StartingOffsets has no offset for %s: -2 is the earliest, and -1 the latest",
				e.partition)
		case offset == earliest:
			e.To = e.From
		case offset >= 0:
			e.To = offset
		}
		e.From = e.To
		return e, nil
	})
}

// capped shares a number of records among extents by their sizes. As in Spark, each that has any keeps one, so that none starves.
func capped(extents []extent, most int64) []extent {
	share := float64(most) / float64(totalSize(extents))
	if share >= 1 {
		return extents
	}
	return lo.Map(extents, func(e extent, _ int) extent {
		e.To = min(e.To, e.From+max(int64(share*float64(e.size())), 1))
		return e
	})
}
