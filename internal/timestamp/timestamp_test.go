package timestamp

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

var spellings = map[string][]string{
	"2027-01-31T00:00:00Z": {"2027-01-31", "2027/1/31", "2027.01.31", "20270131", "20270131.0", "2.0270131e7", "31 Jan 2027", "January 31, 2027", "31-JAN-2027", " 2027-01-31Z\n"},
	"2027-01-31T09:30:00Z": {
		"2027-01-31T09:30:00Z", "2027-01-31t09:30:00z", "2027-01-31 09:30:00", "2027-01-31T09:30", "2027-01-31 9:30 am", "2027-01-31T11:30+02",
		"2027-01-31T11:30:00+0200", "2027-01-31 04:00:00 -05:30", "2027-01-31 09:30:00 UTC", "2027-01-31 10:30:00 +0100 CET",
		"2027-01-31T10:30:00+01:00[Europe/Paris]", "20270131093000", "20270131T093000Z", "20270131-0930", "Sun, 31 Jan 2027 09:30:00 GMT",
		"31/Jan/2027:10:30:00 +0100", "Sun Jan 31 2027 10:30:00 GMT+0100 (Central European Standard Time)", "1801387800", "1.8013878E+9",
	},
	"2027-01-31T09:30:00.123Z":       {"2027-01-31 09:30:00,123", "20270131093000123", "20270131093000.123", "1801387800.123", "1801387800123", "1801387800123000"},
	"2027-01-31T09:30:00.123456789Z": {"1801387800123456789", "1801387800123456.789", "1801387800.1234567891", "20270131093000123456789"},
	"2027-01-31T00:30:00Z":           {"2027-01-31 12:30 AM"},
	"2027-01-31T12:30:00Z":           {"2027-01-31 12:30PM"},
	"2016-12-31T23:59:59.999999999Z": {"2016-12-31T23:59:60Z"},
	"1970-01-01T00:00:00Z":           {"0", "-0", "0e5", "0.0"},
	"1959-12-31T23:59:58.5Z":         {"-315619201.5"},
	"2001-09-09T01:46:40Z":           {"1000000000", "1000000000000"},
	"1960-01-01T00:00:00Z":           {"-315619200", "19600101"},
	"9999-12-31T23:59:59Z":           {"253402300799", "253402300799000", "253402300799000000", "99991231235959"},
	"0001-01-01T00:00:00Z":           {"00010101"},
}

func TestSpellings(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			if got, err := Parse(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestWhatIsUnclearIsRejected(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a time such as": {"", "soon", "NaN", "0x10", "1e999", "2027-01", "09:30", "2027-01-31 09:30 CST", "2027-01-311", "2027-01-31-0500x"},
		"does not exist":        {"2027-02-29", "2027-31-01", "2027-01-31 24:01", "2027-01-31 13:00 PM", "2027-01-31 09:30+2500", "1 Foo 2027"},
		"0001 to 9999":          {"9999-12-31T23:00:00-02:00", "0000-01-01"},
		"neither a date":        {"2027", "46388", "202701", "270131", "2027031", "20270231", "31012027", "01022027", "20270131.5", "20270131250000", "31536000000", "1e30"},
		"nor a likely time":     {"1231", "1.2", "-1", "0.5", "1e-20", "-20270131", "202701310930", "270102103000", "270102103000123", "270102103000123456", "-315619200000"},
		`strptime("%d/%m/%Y")`:  {"01/02/2027", "13/2/2027"},
		`"%m.%d.%y %I:%M %p"`:   {"01.02.27 9:30 pm"},
	} {
		for _, text := range texts {
			if got, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestEveryUnitIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		at := time.Unix(1e9+random.Int64N(8e9), random.Int64N(1e9)).UTC()
		for unit, count := range map[time.Duration]int64{time.Second: at.Unix(), time.Millisecond: at.UnixMilli(), time.Microsecond: at.UnixMicro(), 1: at.UnixNano()} {
			if got, err := Parse(strconv.FormatInt(count, 10)); err != nil || !got.Equal(at.Truncate(unit)) {
				t.Fatalf("%d gives %v, %v; want %v", count, got, err, at.Truncate(unit))
			}
		}
	}
}

func TestRFC3339AllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { _, _ = Parse("2027-01-31T09:30:00.123Z") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzParseFormat(f *testing.F) {
	f.Add(2027, uint8(2), uint8(31))
	f.Add(2028, uint8(2), uint8(29))
	f.Fuzz(func(t *testing.T, year int, month, day uint8) {
		text := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
		want, wantErr := time.Parse(time.DateOnly, text)
		if got, err := ParseFormat(text, "%F"); year >= 0 && ((err == nil) != (wantErr == nil) || !got.Equal(want)) {
			t.Errorf("%s gives %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Add("01/02/2027 09:30:00.5 +0100")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text)
		if err != nil {
			if strings.Contains(err.Error(), "strptime(\"%d") && strings.ContainsAny(err.Error(), "0123456789") {
				t.Errorf("the error for %q has digits: %v", text, err)
			}
			return
		}
		if again, err := Parse(got.Format(time.RFC3339Nano)); err != nil || !again.Equal(got) {
			t.Errorf("%q gives %v, which gives %v, %v", text, got, again, err)
		}
	})
}
