package retry

import (
	"context"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// AddMiddleware is an API option for an SDK client that signs with the Provider's keys. It puts each call through [Provider.Do].
func (p *Provider) AddMiddleware(stack *middleware.Stack) error {
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("RenewKeys", p.finalize), middleware.Before)
}

func (p *Provider) finalize(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (out middleware.FinalizeOutput, metadata middleware.Metadata, err error) {
	request := in.Request.(*smithyhttp.Request)
	err = p.Do(ctx, func(ctx context.Context) (err error) {
		if err = request.RewindStream(); err == nil {
			out, metadata, err = next.HandleFinalize(ctx, middleware.FinalizeInput{Request: request.Clone()})
		}
		return err
	})
	return out, metadata, err
}
