package cloud

import (
	"errors"
	"net/http"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	"github.com/gleed/gleed/internal/storage/store/bucket"
)

var s3Driver = bucket.Driver{
	Version: s3Version,
	Status:  s3Status,
	Reading: blob.ReaderOptions{BeforeRead: keepS3Quiet},
	Copying: blob.CopyOptions{BeforeCopy: escapeS3Spaces},
}

// s3Version prefers the ETag, as a time of modification has only seconds.
func s3Version(r *blob.Reader) string {
	var answer s3.GetObjectOutput
	if r.As(&answer) && answer.ETag != nil {
		return *answer.ETag
	}
	return r.ModTime().String()
}

func s3Status(err error) int {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() < http.StatusMultipleChoices { // A copy sends its 200 first, and then may break off.
		return 0
	}
	return answer.HTTPStatusCode()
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
