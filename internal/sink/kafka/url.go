package kafka

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"source-sqs/internal/object/template"
)

const defaultPort = "9092"

var (
	hostName  = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	topicName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
)

// A Mechanism is a way to sign in with SASL.
type Mechanism string

// The mechanisms, as the URL's sasl option names them.
const (
	Plain       Mechanism = "plain"
	ScramSHA256 Mechanism = "scram-sha-256"
	ScramSHA512 Mechanism = "scram-sha-512"
)

// A URL is a parsed kafka:// or kafka+tls:// URL. It has no secrets.
type URL struct {
	Brokers   []string // each HOST:PORT
	Topic     string   // as written, with any placeholders
	TLS       bool
	CAFile    string    // empty for the system's certificate authorities
	Mechanism Mechanism // empty for the default

	topics template.Template
}

// ParseURL parses kafka[+tls]://HOST:PORT[,…]/TOPIC[?OPTIONS]. Its error is worded to follow the name of a flag or field.
func ParseURL(text string) (u URL, err error) {
	scheme, rest, _ := strings.Cut(text, "://")
	u.TLS = strings.EqualFold(scheme, "kafka+tls")
	rest, query, _ := strings.Cut(rest, "?")
	brokers, topic, _ := strings.Cut(rest, "/")
	if beforeTemplate, _, _ := strings.Cut(rest, "%{"); strings.Contains(beforeTemplate, "@") {
		return URL{}, errors.New("has a user name or password: give them as the sink's username and password")
	}
	if u.Topic = strings.TrimSuffix(topic, "/"); brokers == "" || u.Topic == "" {
		return URL{}, errors.New("must name a broker and a topic, as in kafka://HOST:PORT/TOPIC")
	}
	for broker := range strings.SplitSeq(brokers, ",") {
		address, ok := parseBroker(strings.TrimSpace(broker))
		if !ok {
			return URL{}, errors.New("has an invalid broker: write each as HOST:PORT, with a port from 1 to 65535, and put commas between them")
		}
		u.Brokers = append(u.Brokers, address)
	}
	if u.topics, err = template.Parse(u.Topic, template.Topic); err != nil {
		return URL{}, err
	}
	if example := u.topics.Example(); len(example) > 249 || !topicName.MatchString(example) || example == "." || example == ".." {
		return URL{}, errors.New("has an invalid topic: use at most 249 letters, digits, dots, hyphens and underscores")
	}
	if err := u.parseOptions(query); err != nil {
		return URL{}, err
	}
	return u, nil
}

func parseBroker(text string) (address string, ok bool) {
	if !strings.Contains(text, ":") || strings.HasSuffix(text, "]") {
		text += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil || !hostName.MatchString(host) && net.ParseIP(host) == nil {
		return "", false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && number > 0
}

func (u *URL) parseOptions(query string) error {
	options, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("has invalid options: write them as in ?sasl=plain&ca_file=PATH")
	}
	for name, values := range options {
		if name != "sasl" && name != "ca_file" || len(values) > 1 {
			return errors.New("has an unknown or repeated option: the options are sasl and ca_file")
		}
	}
	u.Mechanism, u.CAFile = Mechanism(strings.ToLower(options.Get("sasl"))), options.Get("ca_file")
	switch {
	case options.Has("sasl") && !slices.Contains([]Mechanism{Plain, ScramSHA256, ScramSHA512}, u.Mechanism):
		return errors.New("has an unknown sasl mechanism: choose plain, scram-sha-256 or scram-sha-512")
	case u.CAFile != "" && !u.TLS:
		return errors.New("has ca_file, which applies only with TLS: begin it with kafka+tls://")
	}
	return nil
}

// String returns the URL without its options.
func (u URL) String() string {
	scheme := "kafka://"
	if u.TLS {
		scheme = "kafka+tls://"
	}
	return scheme + strings.Join(u.Brokers, ",") + "/" + u.Topic
}
