package worker

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/contrib/envconfig"
)

// apiKeyFresh is how long Temporal's API key is used before its profile is read again.
const apiKeyFresh = 10 * time.Second

func (c Config) loadAPIKey() string {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{
		ConfigFileProfile: c.profile(), DisableFile: c.profile() == "", EnvLookup: variables{envconfig.EnvLookupOS},
	})
	if err != nil {
		return ""
	}
	return profile.APIKey
}

// rotating returns the newest key that load has given. A file that is half saved thus changes nothing.
func rotating(key string, load func() string) func(context.Context) (string, error) {
	var mu sync.Mutex
	loaded := time.Now()
	return func(context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) >= apiKeyFresh {
			loaded = time.Now()
			if newer := load(); newer != "" {
				key = newer
			}
		}
		return key, nil
	}
}
