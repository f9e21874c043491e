CREATE TABLE orders (
    _id text NOT NULL,
    _queue text,
    _time timestamp with time zone,
    _document jsonb,
    address jsonb,
    at timestamp with time zone,
    count bigint,
    name text,
    paid boolean,
    total numeric(12,2),
    weight double precision
);
INSERT INTO orders VALUES ('orders/a661d375-365f-438e-93f5-7114bc96a827', 'orders', '2027-01-02 14:57:52.943+00', '{"at": "2026-03-01T10:00:00.5+02:00", "name": "é", "paid": true, "_meta": {"queueUrl": "http://127.0.0.1:9324/000000000000/orders", "messageId": "a661d375-365f-438e-93f5-7114bc96a827", "sentTimestamp": "2027-01-02T14:57:52.943Z", "messageAttributes": {"contentType": {"dataType": "String", "stringValue": "application/json"}}, "approximateReceiveCount": 1}, "count": 3, "total": 24.50, "weight": 0.1, "address": {"country": "NO"}}', '{"country": "NO"}', '2026-03-01 08:00:00.5+00', 3, 'é', true, 24.50, 0.1);
ALTER TABLE ONLY orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (_id);
