package cloud_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/dev/frametest/buckettest"
	_ "github.com/gleed/gleed/io/cloud"
)

var check = buckettest.Check

// server is an emulator on loopback. Every request goes through a proxy, whose address is the only one that the SDK
// is given, along with keys, so that it has no reason to reach for anything else.
type server struct {
	scheme, script, variable string
	// configure points the SDK at an address, and returns the parameters of a URL.
	configure func(address string) (query string, err error)
	// describe says what a request asks for.
	describe func(*http.Request) request
	create   func(ctx context.Context, client *blob.Bucket, name string) error
	// putRaw makes an object without gocloud.dev's respelling, as other programs do.
	putRaw func(ctx context.Context, client *blob.Bucket, name, key string, content []byte) error

	proxy *proxy // nil if the emulator is not running
	query string
}

func clientOf[C any](b *blob.Bucket) (client C) {
	b.As(&client)
	return client
}

var amazon = &server{
	scheme: "s3", script: ".ci/seaweedfs", variable: "GLEED_S3_ENDPOINT", describe: describeS3,
	configure: func(address string) (string, error) {
		return "?region=us-east-1&use_path_style=true&endpoint=http://" + address, errors.Join(
			needEnv("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), os.Setenv("AWS_EC2_METADATA_DISABLED", "true"),
			os.Setenv("AWS_CONFIG_FILE", os.DevNull), os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull))
	},
	create: func(ctx context.Context, client *blob.Bucket, name string) error {
		_, err := clientOf[*s3.Client](client).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
		return err
	},
	putRaw: func(ctx context.Context, client *blob.Bucket, name, key string, content []byte) error {
		upload := &s3.PutObjectInput{Bucket: &name, Key: &key, Body: bytes.NewReader(content)}
		_, err := clientOf[*s3.Client](client).PutObject(ctx, upload)
		return err
	},
}

var google = &server{
	scheme: "gs", script: ".ci/fake-gcs", variable: "GLEED_GCS_ENDPOINT", describe: describeGCS,
	// With this variable, neither the driver nor the SDK uses credentials.
	configure: func(address string) (string, error) { return "", os.Setenv("STORAGE_EMULATOR_HOST", address) },
	create: func(ctx context.Context, client *blob.Bucket, name string) error {
		return clientOf[*storage.Client](client).Bucket(name).Create(ctx, "tests", nil)
	},
	putRaw: func(ctx context.Context, client *blob.Bucket, name, key string, content []byte) error {
		w := clientOf[*storage.Client](client).Bucket(name).Object(key).NewWriter(ctx)
		_, err := w.Write(content)
		return errors.Join(err, w.Close())
	},
}

var azure = &server{
	scheme: "azblob", script: ".ci/azurite", variable: "GLEED_AZURE_ENDPOINT", describe: describeAzure,
	configure: func(address string) (string, error) {
		return "?protocol=http&localemu=true&domain=" + address, needEnv("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_KEY")
	},
	create: func(ctx context.Context, client *blob.Bucket, _ string) error {
		_, err := clientOf[*container.Client](client).Create(ctx, nil)
		return err
	},
	putRaw: func(ctx context.Context, client *blob.Bucket, _, key string, content []byte) error {
		_, err := clientOf[*container.Client](client).NewBlockBlobClient(key).UploadBuffer(ctx, content, nil)
		return err
	},
}

var servers = []*server{amazon, google, azure}

func needEnv(names ...string) error {
	for _, name := range names {
		if os.Getenv(name) == "" {
			return errors.New(name + " must be set")
		}
	}
	return nil
}

func TestMain(m *testing.M) {
	for _, s := range servers {
		if err := s.start(); err != nil {
			log.Fatalf("%s: %v", s.variable, err)
		}
	}
	m.Run()
}

func (s *server) start() error {
	endpoint := os.Getenv(s.variable)
	if endpoint == "" {
		return nil
	}
	emulator, err := url.Parse(endpoint)
	if err != nil || emulator.Hostname() != "127.0.0.1" {
		return errors.New("the server must be on loopback")
	}
	s.proxy = newProxy(emulator, s.describe, s == google)
	s.query, err = s.configure(s.proxy.Listener.Addr().String())
	return err
}

// testBucket is a new bucket. Its Client is gocloud.dev's own.
type testBucket struct {
	buckettest.Bucket
	*server
	name string
}

func (s *server) newBucket(t *testing.T) testBucket {
	t.Helper()
	if s.proxy == nil {
		t.Skipf("%s names no server: run the test under %s", s.variable, s.script)
	}
	name := strings.ToLower(rand.Text())
	root := s.scheme + "://" + name
	client, err := blob.OpenBucket(t.Context(), root+s.query)
	check(t, err)
	check(t, s.create(t.Context(), client, name))
	return testBucket{buckettest.Bucket{Root: root, Query: s.query, Client: client}, s, name}
}

// onEach runs a test with a bucket of each store, all at once.
func onEach(t *testing.T, test func(*testing.T, testBucket)) {
	t.Parallel()
	for _, s := range servers {
		t.Run(s.scheme, func(t *testing.T) {
			t.Parallel()
			test(t, s.newBucket(t))
		})
	}
}

func (b testBucket) putAsIs(t *testing.T, key, content string) {
	t.Helper()
	check(t, b.putRaw(t.Context(), b.Client, b.name, key, []byte(content)))
}

// intercept gives the bucket's requests to a rule, or passes them on again if that is nil.
func (b testBucket) intercept(r rule) { b.proxy.rules.Store(b.name, r) }
