package destinations

import (
	"context"
	"strings"

	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/kafka"
)

const kafkaKind = "kafka"

func kafkaRow() Row {
	return Row{
		Kind: kafkaKind, Syntax: "kafka(+tls)://HOST:PORT/TOPIC", Completion: "kafka://",
		maxConcurrency: 4,
		schemes:        []string{"kafka", "kafka+tls"}, takesRaw: true,
		options: strings.Fields(batchOptions + "username password"),
		parse: func(text string) (object.Address, error) {
			u, err := kafka.ParseURL(text)
			return object.Address{Name: u.String(), Resource: u.Topic}, err
		},
		check: checkKafkaUser,
		place: placeInResource(template.Topic),
		Open:  openKafka,
	}
}

func checkKafkaUser(t Target, report func(field, text string)) {
	u, _ := kafka.ParseURL(string(t.Config.URL)) // Resolve has accepted it
	switch user, password := t.Config.Username, t.Config.Password; {
	case user == "" && password != "":
		report("password", "needs a username beside it")
	case user != "" && password == "":
		report("username", "needs a password beside it")
	case user == "" && u.Mechanism != "":
		report("url", "has the sasl option, which needs the sink's username and password")
	}
}

func openKafka(_ context.Context, t Target, env Env) (sink.Destination, error) {
	u, err := kafka.ParseURL(string(t.Config.URL))
	if err != nil {
		return nil, err
	}
	return kafka.New(u, kafka.Options{Username: t.Config.Username, Password: string(t.Config.Password), SecretFiles: t.Config.SecretFiles, Raw: t.Raw(), Queues: env.queueNames()})
}
