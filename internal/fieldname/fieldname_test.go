package fieldname

import (
	"strings"
	"testing"
)

func TestAPatternMatchesEverySpelling(t *testing.T) {
	for want, pairs := range map[bool]string{
		true: "card_number/cardNumber,cardNumber/CARD-NUMBER,cardnumber/a.Card Number,email/e_mail,_user_id/a._userId,état_civil/ÉtatCivil," +
			`card_number?/CARD_NUMBER,to.e-mail/a.to.email,_/_`,
		false: "id/_id,_id/id,_id/__id,id/a._id,id/user_id,id/paid,id/i.d,card_number?/cardNumber,card_number/number,_/-,id/",
	} {
		for pair := range strings.SplitSeq(pairs, ",") {
			name, key, _ := strings.Cut(pair, "/")
			if p := NewPattern(name); p.Match([]byte(key)) > 0 != want {
				t.Errorf("%s: want %t", pair, want)
			}
		}
	}
}

func TestTheClosestSpellingWins(t *testing.T) {
	written, other, key := NewPattern("cardNumber"), NewPattern("card_number"), []byte("cardNumber")
	if written.Match(key) <= other.Match(key) {
		t.Error("the name as it is written does not win")
	}
	if n := testing.AllocsPerRun(10, func() { other.Match(key) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFoldAgreesWithEqualFold(t *testing.T) {
	names := strings.Fields("id ID Id ıd İd key KEY \u212aey straße STRASSE STRAẞE οδος ΟΔΟΣ οδοσ état ÉTAT etat 名前 a_b a-b")
	for _, a := range names {
		for _, b := range names {
			if got := Fold(a) == Fold(b); got != strings.EqualFold(a, b) {
				t.Errorf("%s and %s fold alike: %t", a, b, got)
			}
		}
	}
}
