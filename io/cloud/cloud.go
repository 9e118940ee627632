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
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"

	"github.com/gleed/gleed/internal/storage/store/bucket"
)

func init() {
	bucket.Register(s3blob.Scheme, s3Driver)
	bucket.Register(gcsblob.Scheme, gcsDriver)
	bucket.Register(azureblob.Scheme, azureDriver)
}
