CREATE TABLE orders (
    _id text NOT NULL,
    _queue text,
    _time timestamp with time zone,
    _document jsonb,
    total numeric(12,2)
);
INSERT INTO orders VALUES ('1', 'orders', '2026-03-01 10:00:00+00', '{"at": "2026-03-01T10:00:00Z", "id": 1, "_meta": {"key": "1", "time": "2026-03-01T10:00:00Z", "queueUrl": "http://127.0.0.1:9324/123456789012/orders", "messageId": "8a50d077-f1e1-4543-9b24-542f660adc50", "sentTimestamp": "2027-01-02T12:23:13.304Z", "messageAttributes": {"contentType": {"dataType": "String", "stringValue": "application/json"}}, "approximateReceiveCount": 1}, "total": 1.5}', 1.50);
INSERT INTO orders VALUES ('2', 'orders', '2026-03-01 10:00:00+00', '{"at": "2026-03-01T10:00:00Z", "id": 2, "_meta": {"key": "2", "time": "2026-03-01T10:00:00Z", "queueUrl": "http://127.0.0.1:9324/123456789012/orders", "messageId": "9ed5ae62-9dd7-4401-977b-4f82f7b6e96c", "sentTimestamp": "2027-01-02T12:23:13.351Z", "messageAttributes": {"contentType": {"dataType": "String", "stringValue": "application/json"}}, "approximateReceiveCount": 1}, "total": 2.5}', 2.50);
INSERT INTO orders VALUES ('3', 'orders', '2026-03-01 10:00:00+00', '{"at": "2026-03-01T10:00:00Z", "id": 3, "_meta": {"key": "3", "time": "2026-03-01T10:00:00Z", "queueUrl": "http://127.0.0.1:9324/123456789012/orders", "messageId": "154adea5-5449-43ab-bfcc-6b03134588c1", "sentTimestamp": "2027-01-02T12:23:13.411Z", "messageAttributes": {"contentType": {"dataType": "String", "stringValue": "application/json"}}, "approximateReceiveCount": 1}, "total": 3.5}', 3.50);
INSERT INTO orders VALUES ('4', 'orders', '2026-03-01 10:00:00+00', '{"at": "2026-03-01T10:00:00Z", "id": 4, "_meta": {"key": "4", "time": "2026-03-01T10:00:00Z", "queueUrl": "http://127.0.0.1:9324/123456789012/orders", "messageId": "f2962916-f397-404c-a446-b4a3f3baa75b", "sentTimestamp": "2027-01-02T12:23:13.467Z", "messageAttributes": {"contentType": {"dataType": "String", "stringValue": "application/json"}}, "approximateReceiveCount": 1}, "total": 4.5}', 4.50);
ALTER TABLE ONLY orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (_id);
