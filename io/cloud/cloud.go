// Package cloud lets paths be URLs in Amazon S3 and stores like it, Google Cloud Storage and Azure Blob Storage. Import
// it for that effect; programs that do not import it link no cloud SDK.
//
//	import _ "github.com/gleed/gleed/io/cloud"
//
//	df := s.Read(dfio.Parquet("s3://sales/2024/?region=eu-west-1"))
//
// The schemes are s3, gs and azblob. Credentials are found as each SDK finds them, and a URL's parameters are those
// of gocloud.dev/blob's driver. They are left out of errors and plans.
package cloud

import (
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	azure "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"

	"github.com/gleed/gleed/internal/storage/store/bucket"
)

func init() {
	bucket.Register(s3blob.Scheme, bucket.Driver{
		Version: s3Version, Reading: blob.ReaderOptions{BeforeRead: keepS3Quiet}, Copying: blob.CopyOptions{BeforeCopy: escapeS3Spaces},
	})
	bucket.Register(gcsblob.Scheme, bucket.Driver{Version: gcsVersion})
	bucket.Register(azureblob.Scheme, bucket.Driver{Version: azureVersion})
}

// A time of modification has only seconds, so each store is asked for its own mark of a version.

func s3Version(r *blob.Reader) string {
	if answer := new(s3.GetObjectOutput); r.As(answer) && answer.ETag != nil {
		return *answer.ETag
	}
	return r.ModTime().String()
}

func gcsVersion(r *blob.Reader) string {
	if answer := new(*storage.Reader); r.As(answer) {
		return strconv.FormatInt((*answer).Attrs.Generation, 10)
	}
	return r.ModTime().String()
}

func azureVersion(r *blob.Reader) string {
	if answer := new(azure.DownloadStreamResponse); r.As(answer) && answer.ETag != nil {
		return string(*answer.ETag)
	}
	return r.ModTime().String()
}

// keepS3Quiet stops the SDK from printing, for each range, that it has no checksum.
func keepS3Quiet(as func(any) bool) error {
	var options *[]func(*s3.Options)
	if as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}

// escapeS3Spaces respells the plus that the driver puts for a space, which some stores take literally.
func escapeS3Spaces(as func(any) bool) error {
	var request *s3.CopyObjectInput
	if as(&request) {
		request.CopySource = new(strings.ReplaceAll(*request.CopySource, "+", "%20"))
	}
	return nil
}
