package upkeep

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"source-sqs/internal/capacity"
	"source-sqs/internal/iceberg/catalog"
)

func TestOnlyAWideTableInLittleMemoryNeedsRoom(t *testing.T) {
	narrow, wide := &catalog.Metadata{LastColumnID: 50}, &catalog.Metadata{LastColumnID: 500}
	assert.True(t, needsRoom(wide, 81<<20))
	assert.False(t, needsRoom(narrow, 81<<20) || needsRoom(wide, 204<<20) || needsRoom(wide, capacity.Unlimited))
}

func TestARewriteGivesItsRoomBack(t *testing.T) {
	f := newFixture(t)
	f.append(5, 0)
	k := f.keeper()
	k.compactor.memory = 1
	report, err := k.Once(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 5, report.FilesRewritten)
	assert.True(t, k.compactor.room.TryAcquire(1))
}

func TestAWriterWaitsForRoomForHalfOfItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(nil, Options{})
		waited := func() time.Duration {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			began := time.Now()
			k.AwaitRoom(ctx)
			return time.Since(began)
		}
		assert.Zero(t, waited())
		require.True(t, k.compactor.room.TryAcquire(1))
		assert.Equal(t, 30*time.Second, waited())
		time.AfterFunc(time.Second, func() { k.compactor.room.Release(1) })
		assert.Equal(t, time.Second, waited())
	})
}
