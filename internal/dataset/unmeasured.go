package dataset

import (
	"context"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
)

// Unmeasured returns some data that give the target no value at all, as their runs that are pending or failed.
// It returns nil if they give it any. The data may lack the target's column.
func (e *Encoder) Unmeasured(ctx context.Context, data frame.Data) (*Training, error) {
	none, absent := &Training{Schema: e.schema}, names.Index(e.schema.Target().Name, data.Headings()) < 0
	fields := e.schema.Fields(e.schema.Roles()...)
	if absent {
		fields = e.schema.Fields()
	}
	for t, err := range data.Batches(ctx, fields) {
		if err != nil {
			return nil, err
		}
		if !absent {
			c, err := e.batch(t, none.Seen)
			if err != nil || len(none.Gaps.usable(e.schema, c)) > 0 {
				return nil, err
			}
			if more := c.gather(e.schema, c.unmeasured(e.schema)); none.Unmeasured.Len() == 0 {
				none.Unmeasured = more
			} else if none.Unmeasured.Len() < plan.MostUnmeasuredRows {
				none.Unmeasured = none.Unmeasured.Join(more)
			}
		}
		none.Seen, none.Name = none.Seen+t.Len(), t.Name
	}
	return none, nil
}
