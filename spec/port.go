package spec

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// portAndRest matches an HTTP URL that has a port. It reads text, since net/url does not say why it refuses a URL.
var portAndRest = regexp.MustCompile(`(?is)^https?://(?:[^/?#]*@)?(?:\[[^\]]*\]|[^/?#:@\[]*):([^/?#@]+)([/?#].*)?$`)

// checkPort returns an error if an HTTP URL has a port that cannot be dialled, which net/url does not check.
// The caller prefixes the error with a field name. The error does not quote the URL, which may hold a password.
func checkPort(url string) error {
	parts := portAndRest.FindStringSubmatch(strings.TrimSpace(url))
	if parts == nil {
		return nil
	}
	port, err := strconv.ParseUint(parts[1], 10, 16)
	inPassword := errors.Is(err, strconv.ErrSyntax) && strings.Contains(parts[2], "@") // one with an unescaped slash
	if err == nil && port > 0 || inPassword {
		return nil
	}
	return errors.New("has an invalid port: give one from 1 to 65535")
}
