package cloud

import (
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
)

func TestAzureNames(t *testing.T) {
	for key, want := range map[string][]string{
		"d/t=1/a.csv": {"d/t=1/a.csv"},
		"t=10%3A00/":  {"t=10%3A00/", "t=10__0x25__3A00/"},
		`a\b%`:        {"a__0x5c__b__0x25__"},
		"__0x41__":    {"__0x41__", "__0x5f___0x41__"},
		"__0x25__":    {"__0x5f___0x25__"},
	} {
		if got := azureNames(key); !slices.Equal(got, want) {
			t.Errorf("%q has the names %q, want %q", key, got, want)
		}
	}
	pieces := rapid.SampledFrom([]string{"_", "__", "0x", "25", "41", "%", `\`, ".", "/", "é", "\n"})
	property.Check(t, func(t *rapid.T) {
		key := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		for _, name := range azureNames(key) {
			if got := azureKey(name); got != key {
				t.Fatalf("%q is stored as %q, and listed as %q", key, name, got)
			}
		}
	})
}

func TestAzureFoldersAreNotFiles(t *testing.T) {
	listed := listedIn(container.BlobHierarchyListSegment{BlobItems: []*container.BlobItem{
		{Name: new("real"), Properties: &container.BlobProperties{ResourceType: new("directory")}},
		{Name: new("marked"), Metadata: map[string]*string{"Hdi_isfolder": new("true")}},
		{Name: new("empty"), Properties: &container.BlobProperties{ResourceType: new("file")}},
	}})
	if !listed[0].IsDir || !listed[1].IsDir || listed[2].IsDir {
		t.Errorf("got %+v, %+v and %+v", listed[0], listed[1], listed[2])
	}
}
