package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	endpoints "github.com/aws/smithy-go/endpoints"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/cloud/multipart"
)

type s3Service struct {
	client   *s3.Client
	bucket   string
	uploader *multipart.Uploader
}

func (s *Store) openS3(ctx context.Context, name string) (bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"))
	if err != nil {
		return bucket{}, err
	}
	if s.config.isUnsigned(name) {
		settings.Credentials = aws.AnonymousCredentials{}
	} else if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return bucket{}, noCredentials("AWS", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		// The SDK's own transport has what AWS_CA_BUNDLE names.
		transport := o.HTTPClient.(*awshttp.BuildableClient).GetTransport()
		s.config.tune(transport)
		home := &region{client: newClient(transport)}
		o.HTTPClient, o.EndpointResolverV2 = home, home
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Other servers seldom have a host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		// Parts go with their MD5, which every server checks. Not all know the SDK's other sums.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	opened, err := s3blob.OpenBucket(ctx, client, name, nil)
	return bucket{opened, s3Service{client: client, bucket: name, uploader: s.uploader}}, err
}

// region sends requests to the region in which S3 has said that the bucket is.
type region struct {
	client *http.Client
	said   atomic.Pointer[string]
}

func (r *region) ResolveEndpoint(ctx context.Context, parameters s3.EndpointParameters) (endpoints.Endpoint, error) {
	parameters.Region = cmp.Or(r.said.Load(), parameters.Region)
	return s3.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, parameters)
}

func (r *region) Do(request *http.Request) (*http.Response, error) {
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	home := response.Header.Get("X-Amz-Bucket-Region")
	isTurnedAway := response.StatusCode >= http.StatusMovedPermanently && response.StatusCode <= http.StatusBadRequest
	if !isTurnedAway || home == "" || strings.Contains(request.Header.Get("Authorization"), "/"+home+"/") {
		return response, nil
	}
	response.Body.Close()
	r.said.Store(&home)
	return nil, &core.TransientError{Err: fmt.Errorf("the bucket is in the region %s", home)}
}

func s3Refusal(err error) *refusal {
	answer, isAnswered := errors.AsType[*smithyhttp.ResponseError](err)
	fault, hasCode := errors.AsType[smithy.APIError](err)
	if !isAnswered || !hasCode && answer.HTTPStatusCode() < http.StatusMultipleChoices {
		return nil
	}
	refused := &refusal{status: answer.HTTPStatusCode(), header: answer.Response.Header}
	if hasCode {
		refused.code, refused.message = fault.ErrorCode(), fault.ErrorMessage()
	}
	return refused
}

func (s3Service) beforeRead(func(any) bool) error { return nil }
func (s3Service) beforeList(func(any) bool) error { return nil }

func (s3Service) served(reader *blob.Reader) (string, int64) {
	var answer s3.GetObjectOutput
	reader.As(&answer)
	return versionOf(answer.ETag), rangeStart(answer.ContentRange)
}

func (s3Service) listed(object *blob.ListObject) (string, bool) {
	var listed types.Object
	object.As(&listed)
	return versionOf(listed.ETag), false
}

func (s s3Service) create(ctx context.Context, key string, overwrite bool) core.Draft {
	upload := &s3Upload{client: s.client, bucket: &s.bucket, key: &key}
	if !overwrite {
		upload.ifNoneMatch = new("*")
	}
	return s.uploader.Start(ctx, upload)
}

// s3Upload is a [multipart.Target].
type s3Upload struct {
	client                       *s3.Client
	bucket, key, ifNoneMatch, id *string
}

func (u *s3Upload) Put(ctx context.Context, whole multipart.Part) error {
	_, err := u.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: u.bucket, Key: u.key, IfNoneMatch: u.ifNoneMatch,
		Body: whole.Reader(), ContentMD5: new(base64.StdEncoding.EncodeToString(whole.MD5)),
	})
	return explain(err)
}

func (u *s3Upload) Begin(ctx context.Context) error {
	begun, err := u.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: u.bucket, Key: u.key})
	if err != nil {
		return explain(err)
	}
	u.id = begun.UploadId
	return nil
}

func (u *s3Upload) Send(ctx context.Context, part multipart.Part) (string, error) {
	sent, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: u.bucket, Key: u.key, UploadId: u.id, PartNumber: new(int32(part.Number)),
		Body: part.Reader(), ContentMD5: new(base64.StdEncoding.EncodeToString(part.MD5)),
	}, sendAtOnce, signSumAlone)
	if err != nil {
		return "", explain(err)
	}
	return aws.ToString(sent.ETag), nil
}

// sendAtOnce saves asking leave to send a part, which the upload's beginning has given.
func sendAtOnce(o *s3.Options) { o.ContinueHeaderThresholdBytes = -1 }

// signSumAlone does over HTTP what the SDK does over HTTPS: the part's MD5 is signed, and it is not hashed again.
func signSumAlone(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

func (u *s3Upload) Complete(ctx context.Context, receipts []string) error {
	parts := make([]types.CompletedPart, len(receipts))
	for i, etag := range receipts {
		parts[i] = types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag}
	}
	_, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: u.bucket, Key: u.key, UploadId: u.id, IfNoneMatch: u.ifNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return explain(err)
}

func (u *s3Upload) Abort(ctx context.Context) error {
	_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: u.bucket, Key: u.key, UploadId: u.id})
	return explain(err)
}
