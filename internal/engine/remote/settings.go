package remote

import (
	"context"
	"maps"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/connect/pb"
)

func (s *Session) config(ctx context.Context, operation *pb.ConfigRequest_Operation) (map[string]string, error) {
	response, err := call(ctx, s, func(ctx context.Context) (*pb.ConfigResponse, error) {
		return s.client.Config(ctx, &pb.ConfigRequest{
			SessionId: s.id, UserContext: s.user, ClientType: &s.userAgent,
			ClientObservedServerSideSessionId: s.serverID.Load(), Operation: operation,
		})
	})
	values := map[string]string{}
	for _, pair := range response.GetPairs() {
		if pair.Value != nil {
			values[pair.Key] = *pair.Value
		}
	}
	return values, err
}

// get returns the values or defaults of those keys that have one.
func (s *Session) get(ctx context.Context, keys ...string) (map[string]string, error) {
	return s.config(ctx,
		&pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_GetOption{GetOption: &pb.ConfigRequest_GetOption{Keys: keys}}})
}

// snapshot asks the cluster for the settings that decide what iskra sends it.
func (s *Session) snapshot(ctx context.Context) (*conf.Query, error) {
	values, err := s.get(ctx, conf.ANSI.Key, conf.TimeZone.Key, conf.CaseSensitive.Key, conf.ReadMode.Key,
		conf.PartitionOverwriteMode.Key, conf.CorruptRecordColumn.Key, conf.DefaultFormat.Key, conf.InferPartitionTypes.Key)
	if err != nil {
		return nil, err
	}
	return conf.New(values)
}

// send is set for settings that are not the user's.
func (s *Session) send(ctx context.Context, values map[string]string) error {
	set := new(pb.ConfigRequest_Set)
	for key, value := range values {
		set.Pairs = append(set.Pairs, &pb.KeyValue{Key: key, Value: &value})
	}
	_, err := s.config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Set{Set: set}})
	return err
}

func (s *Session) set(ctx context.Context, values map[string]string) error {
	if err := s.send(ctx, values); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.settings, values)
	return nil
}

// reset restores a setting's default, or where key is empty, those of all that the user has set.
func (s *Session) reset(ctx context.Context, key string) error {
	keys := []string{key}
	s.mu.Lock()
	if key == "" {
		keys = nil
		for key := range s.settings {
			if key != planCacheKey {
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		delete(s.settings, key)
	}
	s.mu.Unlock()
	_, err := s.config(ctx,
		&pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Unset{Unset: &pb.ConfigRequest_Unset{Keys: keys}}})
	return err
}

// planCacheKey turns on the server's cache of analyzed plans, which outlive the views and settings that they were made with.
const planCacheKey = "spark.connect.session.planCache.enabled"
