-- The example's data, dated from today. What is broken on purpose is marked.

CREATE TABLE customers AS
SELECT i AS customer_id,
       printf('customer%d@example.com', i) AS email,
       ['DE', 'US', 'NO', 'JP', 'BR'][1 + i % 5] AS country,
       current_date - (i % 700)::INTEGER AS joined_on
FROM range(1, 2001) AS r(i);

CREATE TABLE orders AS
SELECT CASE WHEN i = 4711 THEN 4710 ELSE i END AS order_id,                           -- broken: one order twice
       CASE WHEN i % 2500 = 0 THEN 90000 + i ELSE 1 + i * 7 % 2000 END AS customer_id,  -- broken: unknown customers
       CASE WHEN i % 4000 = 7 THEN 'Paid' ELSE ['new', 'paid', 'shipped', 'returned'][1 + i % 4] END AS status,  -- broken
       (5 + i * 37 % 50000 / 100)::DECIMAL(10, 2) AS amount,
       CASE WHEN i % 8 > 0 THEN ['post', 'courier', 'pickup'][1 + i % 3] END AS carrier,  -- broken: often unknown
       date_trunc('second', now())::TIMESTAMP - to_minutes(10001 - i) AS ordered_at,
       ordered_at::DATE AS day
FROM range(1, 10001) AS r(i);

CREATE TABLE stock AS
SELECT printf('SKU-%05d', i) AS sku, (i * 13 % 400)::INTEGER AS on_hand, current_date AS counted_on
FROM range(1, 501) AS r(i);

-- Broken: yesterday's amounts are in cents. That breaks no rule, and the watch finds it.
CREATE TABLE payments AS
SELECT md5(age || '-' || i)[:12] AS payment_id,
       day,
       ['visa', 'visa', 'mastercard', 'amex'][1 + (hash(age, i, 1) % 4)::INTEGER] AS card,
       ((500 + hash(age, i, 2) % 9000) / if(age = 1, 1, 100))::DECIMAL(10, 2) AS amount
FROM (SELECT age, current_date - age::INTEGER AS day,
             unnest(range(if(isodow(day) > 5, 120, 240) + (hash(age) % 25)::INTEGER)) AS i
      FROM range(61) AS r(age));

-- A regulator's monthly export.
CREATE TABLE well_months AS
SELECT printf('05017%05d', well) AS api_number,
       (date_trunc('month', current_date) - to_months(age::INTEGER))::DATE AS month,
       age,
       round(200 + (well * 97 + age * 31) % 3800 + 0.5, 1) AS volume_bbl
FROM range(1, 41) AS w(well), range(1, 13) AS a(age);

-- Broken: the newest month came with another date format. A lenient reader would drop it, and stay green.
CREATE TABLE oil_production AS
SELECT api_number, if(age = 1, strftime(month, '%Y-%m-%d'), strftime(month, '%m/%d/%Y')) AS period, volume_bbl
FROM well_months ORDER BY month, api_number;

-- Where each table goes. Its name is the path's last part.
CREATE TABLE files AS
FROM (VALUES ('lake/shop/customers/customers.parquet', NULL),
             ('lake/shop/orders', ['day']),
             ('lake/shop/payments/payments.parquet', NULL),
             ('lake/shop/stock/stock.parquet', NULL),
             ('lake/wells/oil_production/oil_production.csv', NULL)) AS v(path, partitioned_by);
