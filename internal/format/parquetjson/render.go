package parquetjson

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	fastjson "github.com/segmentio/encoding/json"
)

const (
	maxDecimalDigits = 1000
	secondsPerDay    = 24 * 60 * 60
)

// A renderer appends the JSON of a value in its plain encoding. Its error is the fault of that row alone.
type renderer func(dst, value []byte) ([]byte, error)

// rendererOf returns nil if the type is not valid. An annotation that it does not know leaves the physical type.
func rendererOf(f *field, width int) renderer {
	physical, logical := f.Type.V, logicalType(f)
	if !f.Type.Valid || physical == format.FixedLenByteArray && width <= 0 {
		return nil
	}
	integer := physical == format.Int32 || physical == format.Int64
	array := physical == format.ByteArray || physical == format.FixedLenByteArray
	if t, ok := logical.(*format.DecimalType); ok {
		if t.Scale < 0 || t.Scale > maxDecimalDigits || !integer && !array {
			return nil
		}
		return decimalRenderer(int(t.Scale), integer)
	}
	switch {
	case integer:
		return integerRenderer(logical)
	case array && f.converted(deprecated.Interval) && width == 12:
		return appendInterval
	case array:
		return arrayRenderer(logical, width)
	case physical == format.Boolean:
		return func(dst, v []byte) ([]byte, error) { return strconv.AppendBool(dst, v[0] != 0), nil }
	case physical == format.Int96:
		return appendInt96
	case physical == format.Float:
		return func(dst, v []byte) ([]byte, error) {
			return appendFloat(dst, float64(math.Float32frombits(uint32(unsigned(v)))), 32), nil
		}
	case physical == format.Double:
		return func(dst, v []byte) ([]byte, error) {
			return appendFloat(dst, math.Float64frombits(unsigned(v)), 64), nil
		}
	}
	return nil
}

// logicalType also translates the annotations of older writers.
func logicalType(f *field) format.LogicalTypeValue {
	if f.LogicalType.Value != nil || !f.ConvertedType.Valid {
		return f.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch f.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: f.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	default:
		return nil
	}
}

func integerRenderer(logical format.LogicalTypeValue) renderer {
	switch t := logical.(type) {
	case *format.IntType:
		if !t.IsSigned {
			return func(dst, v []byte) ([]byte, error) { return strconv.AppendUint(dst, unsigned(v), 10), nil }
		}
	case *format.DateType:
		return timeRenderer(time.DateOnly, math.MaxInt32, func(days int64) time.Time { return time.Unix(days*secondsPerDay, 0) })
	case *format.TimeType:
		if t.Unit.Value != nil {
			return clockRenderer(t.Unit.Value.Duration())
		}
	case *format.TimestampType:
		if t.Unit.Value != nil {
			unit := t.Unit.Value.Duration()
			perSecond := int64(time.Second / unit)
			return timeRenderer(time.RFC3339Nano, math.MaxInt64, func(n int64) time.Time { return time.Unix(n/perSecond, n%perSecond*int64(unit)) })
		}
	}
	return func(dst, v []byte) ([]byte, error) { return strconv.AppendInt(dst, signed(v), 10), nil }
}

func arrayRenderer(logical format.LogicalTypeValue, width int) renderer {
	switch logical.(type) {
	case *format.StringType, *format.EnumType:
		return appendText
	case *format.JsonType:
		return appendJSON
	case *format.UUIDType:
		if width == len(uuid.UUID{}) {
			return func(dst, v []byte) ([]byte, error) {
				return append(append(append(dst, '"'), uuid.UUID(v).String()...), '"'), nil
			}
		}
	case *format.Float16Type:
		if width == 2 {
			return appendFloat16
		}
	}
	return func(dst, v []byte) ([]byte, error) {
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"'), nil
	}
}

func unsigned(v []byte) uint64 {
	if len(v) == 4 {
		return uint64(binary.LittleEndian.Uint32(v))
	}
	return binary.LittleEndian.Uint64(v)
}

func signed(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(unsigned(v)))
	}
	return int64(unsigned(v))
}

var (
	errNotText  = errors.New("is not UTF-8 text")
	errNotJSON  = errors.New("is not valid JSON")
	errNotClock = errors.New("is not a time of day")
	errDecimal  = fmt.Errorf("is not a decimal of up to %d digits", maxDecimalDigits)
)

func appendText(dst, v []byte) ([]byte, error) {
	for _, c := range v {
		if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			if !utf8.Valid(v) {
				return dst, errNotText
			}
			return fastjson.AppendEscape(dst, string(v), 0), nil
		}
	}
	return append(append(append(dst, '"'), v...), '"'), nil
}

func appendJSON(dst, v []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	if !utf8.Valid(v) || json.Compact(out, v) != nil {
		return dst, errNotJSON
	}
	return out.Bytes(), nil
}

// appendFloat writes what JSON has no number for as the strings that Protobuf's JSON uses.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendFloat16(dst, v []byte) ([]byte, error) {
	bits := binary.LittleEndian.Uint16(v)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	if bits>>15 != 0 {
		f = -f
	}
	return appendFloat(dst, f, 64), nil
}

// timeRenderer knows the extreme values by which databases mean infinity.
func timeRenderer(layout string, infinity int64, convert func(int64) time.Time) renderer {
	return func(dst, v []byte) ([]byte, error) {
		switch n := signed(v); {
		case n == infinity:
			return append(dst, `"infinity"`...), nil
		case n <= -infinity:
			return append(dst, `"-infinity"`...), nil
		default:
			return appendTime(dst, convert(n), layout), nil
		}
	}
}

func clockRenderer(unit time.Duration) renderer {
	day := int64(24 * time.Hour / unit)
	return func(dst, v []byte) ([]byte, error) {
		switch n := signed(v); {
		case n < 0 || n > day:
			return dst, errNotClock
		case n == day:
			return append(dst, `"24:00:00"`...), nil
		default:
			return appendTime(dst, time.Unix(0, n*int64(unit)), "15:04:05.999999999"), nil
		}
	}
}

func appendTime(dst []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(dst, '"'), layout), '"')
}

func appendInt96(dst, v []byte) ([]byte, error) {
	const julianEpoch = 2_440_588
	return appendTime(dst, time.Unix((signed(v[8:])-julianEpoch)*secondsPerDay, signed(v[:8])), time.RFC3339Nano), nil
}

func appendInterval(dst, v []byte) ([]byte, error) {
	return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, unsigned(v[:4]), unsigned(v[4:8]), unsigned(v[8:])), nil
}

func decimalRenderer(scale int, integer bool) renderer {
	var large big.Int
	var digits []byte
	return func(dst, v []byte) ([]byte, error) {
		switch {
		case integer:
			digits = strconv.AppendInt(digits[:0], signed(v), 10)
		case len(v) == 0 || len(v) > maxDecimalDigits/2:
			return dst, errDecimal
		default: // big-endian two's complement
			if large.SetBytes(v); v[0] >= 0x80 {
				large.Sub(&large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
			}
			digits = large.Append(digits[:0], 10)
		}
		return appendScaled(dst, digits, scale), nil
	}
}

func appendScaled(dst, digits []byte, scale int) []byte {
	if scale == 0 {
		return append(dst, digits...)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
