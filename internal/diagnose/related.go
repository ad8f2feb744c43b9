package diagnose

import (
	"context"
	"math"
)

// addRelatedError makes the expected error that of a place where no target has been measured.
func (v *verdict) addRelatedError(ctx context.Context) error {
	if v.ExpectedRMSE == nil || len(v.model.Related) == 0 {
		return nil
	}
	further, err := v.model.RelatedError(ctx)
	v.ExpectedRMSE = new(math.Hypot(*v.ExpectedRMSE, further))
	return err
}
