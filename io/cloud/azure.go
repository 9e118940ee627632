package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azure "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/samber/lo"
	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"

	"github.com/gleed/gleed/internal/storage/store/bucket"
)

const (
	azurePageSize       = 1000
	azureBlockBytes     = 8 << 20
	azureBlocksInFlight = 5
	copyPollInterval    = 250 * time.Millisecond
)

var azureDriver = bucket.Driver{Open: openAzure, Version: azureVersion, Status: azureStatus}

// openAzure takes only the parameters and the credentials from gocloud.dev's driver, which respells keys and takes
// folders for blobs.
func openAzure(ctx context.Context, url string) (*blob.Bucket, error) {
	opened, err := blob.OpenBucket(ctx, url)
	if err != nil {
		return nil, err
	}
	var client *container.Client
	if !opened.As(&client) {
		return nil, errors.Join(errors.New("the driver of azblob:// has no client of Azure's"), opened.Close())
	}
	return blob.NewBucket(azureContainer{client}), opened.Close()
}

func azureVersion(r *blob.Reader) string {
	var version azcore.ETag
	r.As(&version)
	return string(version)
}

func azureStatus(err error) int {
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return answer.StatusCode
	}
	if errors.As(err, new(failedCopy)) {
		return http.StatusInternalServerError
	}
	return 0
}

// azureContainer is a driver.Bucket with the options that package bucket uses.
type azureContainer struct{ client *container.Client }

// underEitherName makes a request under each of a key's names, until the blob is found.
func underEitherName[T any](c azureContainer, key string, request func(*azure.Client) (T, error)) (answer T, err error) {
	for _, name := range azureNames(key) {
		answer, err = request(c.client.NewBlobClient(name))
		if azureStatus(err) != http.StatusNotFound {
			break
		}
	}
	return answer, err
}

// nameToWrite returns the name that the key's blob has, if there is one, so that no key gets two.
func (c azureContainer) nameToWrite(ctx context.Context, key string) (string, error) {
	names := azureNames(key)
	for _, name := range names[1:] {
		_, err := c.client.NewBlobClient(name).GetProperties(ctx, nil)
		if azureStatus(err) != http.StatusNotFound {
			return name, err
		}
	}
	return names[0], nil
}

// marksFolder knows the metadata of a folder in a hierarchical namespace, which Hadoop and blobfuse imitate in a flat one.
func marksFolder(metadata map[string]*string) bool {
	return lo.SomeBy(lo.Entries(metadata), func(entry lo.Entry[string, *string]) bool {
		return strings.EqualFold(entry.Key, "hdi_isfolder") && strings.EqualFold(lo.FromPtr(entry.Value), "true")
	})
}

func (c azureContainer) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	found, err := underEitherName(c, key, func(b *azure.Client) (azure.GetPropertiesResponse, error) {
		return b.GetProperties(ctx, nil)
	})
	if err != nil {
		return nil, err
	}
	attributes := &driver.Attributes{
		Size:     lo.FromPtr(found.ContentLength),
		ModTime:  lo.FromPtr(found.LastModified),
		Metadata: lo.MapValues(found.Metadata, func(value *string, _ string) string { return lo.FromPtr(value) }),
	}
	if marksFolder(found.Metadata) {
		attributes.ContentType = bucket.FolderType
	}
	return attributes, nil
}

// ListPaged goes through each name of the prefix in turn. A page's token is the index of one, and then Azure's marker.
func (c azureContainer) ListPaged(ctx context.Context, options *driver.ListOptions) (*driver.ListPage, error) {
	prefixes := azureNames(options.Prefix)
	request := &container.ListBlobsHierarchyOptions{Include: container.ListBlobsInclude{Metadata: true}}
	var index byte
	if len(options.PageToken) > 0 {
		index = options.PageToken[0]
		request.Marker = lo.EmptyableToPtr(string(options.PageToken[1:]))
	}
	request.Prefix = &prefixes[index]
	request.MaxResults = new(int32(azurePageSize))
	answer, err := c.client.NewListBlobsHierarchyPager(options.Delimiter, request).NextPage(ctx)
	if err != nil {
		return nil, err
	}
	page := &driver.ListPage{Objects: listedIn(lo.FromPtr(answer.Segment))}
	if marker := lo.FromPtr(answer.NextMarker); marker != "" {
		page.NextPageToken = append([]byte{index}, marker...)
	} else if int(index)+1 < len(prefixes) {
		page.NextPageToken = []byte{index + 1}
	}
	return page, nil
}

func listedIn(segment container.BlobHierarchyListSegment) (objects []*driver.ListObject) {
	for _, prefix := range segment.BlobPrefixes {
		objects = append(objects, &driver.ListObject{Key: azureKey(lo.FromPtr(prefix.Name)), IsDir: true})
	}
	for _, item := range segment.BlobItems {
		properties := lo.FromPtr(item.Properties)
		o := &driver.ListObject{
			Key:     azureKey(lo.FromPtr(item.Name)),
			Size:    lo.FromPtr(properties.ContentLength),
			ModTime: lo.FromPtr(properties.LastModified),
		}
		o.IsDir = o.Size == 0 && (lo.FromPtr(properties.ResourceType) == "directory" || marksFolder(item.Metadata))
		objects = append(objects, o)
	}
	return objects
}

func (c azureContainer) NewRangeReader(
	ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions,
) (driver.Reader, error) {
	request := &azure.DownloadStreamOptions{Range: azure.HTTPRange{Offset: offset, Count: max(length, 0)}}
	answer, err := underEitherName(c, key, func(b *azure.Client) (azure.DownloadStreamResponse, error) {
		return b.DownloadStream(ctx, request)
	})
	if err != nil {
		return nil, err
	}
	size := lo.FromPtr(answer.ContentLength)
	if answer.ContentRange != nil {
		var first, last int64
		if _, err := fmt.Sscanf(*answer.ContentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil {
			return nil, errors.Join(fmt.Errorf("the Content-Range %q: %w", *answer.ContentRange, err), answer.Body.Close())
		}
	}
	attributes := driver.ReaderAttributes{Size: size, ModTime: lo.FromPtr(answer.LastModified)}
	return &azureReader{answer.Body, attributes, lo.FromPtr(answer.ETag)}, nil
}

type azureReader struct {
	io.ReadCloser
	attributes driver.ReaderAttributes
	version    azcore.ETag
}

func (r *azureReader) Attributes() *driver.ReaderAttributes { return &r.attributes }

func (r *azureReader) As(target any) bool {
	version, ok := target.(*azcore.ETag)
	if ok {
		*version = r.version
	}
	return ok
}

func (c azureContainer) NewTypedWriter(
	ctx context.Context, key, contentType string, options *driver.WriterOptions,
) (driver.Writer, error) {
	name, err := c.nameToWrite(ctx, key)
	if err != nil {
		return nil, err
	}
	request := &blockblob.UploadStreamOptions{
		BlockSize:   azureBlockBytes,
		Concurrency: azureBlocksInFlight,
		HTTPHeaders: &azure.HTTPHeaders{BlobContentType: &contentType},
		Metadata:    lo.MapValues(options.Metadata, func(value, _ string) *string { return &value }),
	}
	if options.IfNotExist {
		absent := &azure.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
		request.AccessConditions = &azure.AccessConditions{ModifiedAccessConditions: absent}
	}
	content, pipe := io.Pipe()
	w := &azureWriter{pipe, make(chan error, 1)}
	go func() {
		_, err := c.client.NewBlockBlobClient(name).UploadStream(ctx, content, request)
		content.CloseWithError(err)
		w.result <- err
	}()
	return w, nil
}

type azureWriter struct {
	*io.PipeWriter
	result chan error
}

func (w *azureWriter) Close() error { return errors.Join(w.PipeWriter.Close(), <-w.result) }

// Copy is for a source that Gleed has just written, under a key that is new.
func (c azureContainer) Copy(ctx context.Context, to, from string, _ *driver.CopyOptions) error {
	copied := c.client.NewBlobClient(azureNames(to)[0])
	started, err := copied.StartCopyFromURL(ctx, c.client.NewBlobClient(azureNames(from)[0]).URL(), nil)
	if err != nil {
		return err
	}
	status, reason := lo.FromPtr(started.CopyStatus), ""
	for status == azure.CopyStatusTypePending {
		time.Sleep(copyPollInterval)
		now, err := copied.GetProperties(ctx, nil)
		if err != nil {
			return err
		}
		status, reason = lo.FromPtr(now.CopyStatus), lo.FromPtr(now.CopyStatusDescription)
	}
	if status != azure.CopyStatusTypeSuccess {
		return failedCopy(fmt.Sprintf("the copy has ended as %q: %s", status, reason))
	}
	return nil
}

// failedCopy is Azure's last word on a copy that it had accepted.
type failedCopy string

func (f failedCopy) Error() string { return string(f) }

// Delete removes the key under each of its names.
func (c azureContainer) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	var results []error
	for _, name := range azureNames(key) {
		_, err := c.client.NewBlobClient(name).Delete(ctx, nil)
		if err != nil && azureStatus(err) != http.StatusNotFound {
			return err
		}
		results = append(results, err)
	}
	if slices.Contains(results, nil) {
		return nil
	}
	return results[0]
}

func (azureContainer) ErrorCode(err error) gcerrors.ErrorCode {
	if bloberror.HasCode(err, bloberror.BlobAlreadyExists) {
		return gcerrors.FailedPrecondition
	}
	return gcerrors.Unknown // azureStatus tells the rest.
}

func (azureContainer) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}

func (azureContainer) As(any) bool                        { return false }
func (azureContainer) ErrorAs(err error, target any) bool { return errors.As(err, target) }
func (azureContainer) Close() error                       { return nil }
