package settings

import "testing"

func TestEveryDefaultParses(t *testing.T) {
	for key, setting := range known {
		if err := setting.parse(new(Values), setting.initial()); err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
}
