package format

import "strings"

// A logTable describes the lines of a log.
type logTable struct {
	fields   []logField
	required int     // how many fields the oldest lines have
	extra    logType // of any values after the last field
}

// A logField is one token of a line.
type logField struct {
	typ  logType
	keys []string // the start of each member that it becomes, as in `,"name":`
}

// as returns a field of the type, which becomes the members that are named.
func (t logType) as(names ...string) []logField {
	field := logField{typ: t}
	for _, name := range names {
		field.keys = append(field.keys, `,"`+name+`":`)
	}
	return []logField{field}
}

// each returns a field of the type for each name in a list with spaces.
func (t logType) each(names string) (fields []logField) {
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, t.as(name)...)
	}
	return fields
}

func newLogTable(required int, groups ...[]logField) *logTable {
	table := &logTable{required: required, extra: logText}
	for _, fields := range groups {
		table.fields = append(table.fields, fields...)
	}
	return table
}

// The names and types are those of the Athena table that AWS documents for each log.
var (
	albTable = newLogTable(17,
		logText.as("type"),
		logISOTime.as("time"),
		logText.as("elb"),
		logAddress.as("client_ip", "client_port"),
		logAddress.as("target_ip", "target_port"),
		logDecimal.each("request_processing_time target_processing_time response_processing_time"),
		logInteger.as("elb_status_code"),
		logText.as("target_status_code"),
		logInteger.each("received_bytes sent_bytes"),
		logRequest.as("request_verb", "request_url", "request_proto"),
		logText.each(`user_agent ssl_cipher ssl_protocol target_group_arn trace_id domain_name chosen_cert_arn
			matched_rule_priority request_creation_time actions_executed redirect_url lambda_error_reason
			target_port_list target_status_code_list classification classification_reason conn_trace_id`),
	)
	elbTable = newLogTable(12,
		logISOTime.as("timestamp"),
		logText.as("elb_name"),
		logAddress.as("request_ip", "request_port"),
		logAddress.as("backend_ip", "backend_port"),
		logDecimal.each("request_processing_time backend_processing_time client_response_time"),
		logText.each("elb_response_code backend_response_code"),
		logInteger.each("received_bytes sent_bytes"),
		logRequest.as("request_verb", "url", "protocol"),
		logText.each("user_agent ssl_cipher ssl_protocol"),
	)
	nlbTable = newLogTable(18,
		logWord.each("type version"),
		logISOTime.as("time"),
		logWord.each("elb listener_id"),
		logAddress.as("client_ip", "client_port"),
		logAddress.as("target_ip", "target_port"),
		logDecimal.each("tcp_connection_time_ms tls_handshake_time_ms"),
		logInteger.each("received_bytes sent_bytes incoming_tls_alert"),
		logWord.each(`cert_arn certificate_serial tls_cipher_suite tls_protocol_version tls_named_group domain_name
			alpn_fe_protocol alpn_be_protocol alpn_client_preference_list tls_connection_creation_time`),
	)
	s3AccessTable = newLogTable(18,
		logWord.each("bucketowner bucket_name"),
		logS3Time.as("requestdatetime"),
		logWord.each("remoteip requester requestid operation key"),
		logText.each("request_uri httpstatus errorcode"),
		logInteger.each("bytessent objectsize"),
		logText.each(`totaltime turnaroundtime referrer useragent versionid hostid sigv ciphersuite authtype endpoint
			tlsversion accesspointarn aclrequired sourceregion`),
	)
	defaultFlowTable, _ = tableOfHeader([]byte(defaultFlowHeader), flowType)
)

const defaultFlowHeader = "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status"

// fixedLogTable returns nil for a log whose header names its fields.
func fixedLogTable(kind Kind) *logTable {
	switch kind {
	case KindALB:
		return albTable
	case KindELB:
		return elbTable
	case KindNLB:
		return nlbTable
	case KindS3Access:
		return s3AccessTable
	default:
		return nil
	}
}

// flowType knows the fields of VPC and transit gateway flow logs. Any other is text.
func flowType(name string) (_ logType, known bool) {
	switch name {
	case "version", "srcport", "dstport", "protocol", "packets", "bytes", "tcp_flags", "traffic_path", "encryption_status",
		"packets_lost_no_route", "packets_lost_blackhole", "packets_lost_mtu_exceeded", "packets_lost_ttl_expired":
		return logInteger, true
	case "start":
		return logEpoch, true
	case "end":
		return logLastEpoch, true
	case "account_id", "interface_id", "srcaddr", "dstaddr", "action", "log_status", "vpc_id", "subnet_id", "instance_id",
		"type", "region", "az_id", "sublocation_type", "sublocation_id", "flow_direction", "reject_reason", "resource_type", "resource_id":
		return logWord, true
	}
	family, _, _ := strings.Cut(name, "_")
	return logWord, family == "pkt" || family == "ecs" || family == "tgw"
}

// cloudFrontType knows the fields of CloudFront's logs that are not text.
func cloudFrontType(name string) (_ logType, known bool) {
	switch name {
	case "sc_bytes", "cs_bytes", "sc_status", "c_port", "fle_encrypted_fields", "sc_content_len", "sc_range_start", "sc_range_end", "asn":
		return logInteger, true
	case "time_taken", "time_to_first_byte", "origin_fbl", "origin_lbl":
		return logDecimal, true
	case "date":
		return logDate, true
	case "time":
		return logClock, true
	case "timestamp_ms":
		return logEpoch, true
	case "timestamp":
		return logLastEpoch, true
	}
	return logWord, false
}
