# The checks of a small, made-up shop. Some fail on purpose, and each failure has a cause to find:
# select the check and press e, or run `rowcall explain CHECK`. `rowcall rules` describes every rule.
version: 1
dialect: duckdb # of the SQL that y copies; also snowflake, databricks, bigquery, postgres

vars:
  since: 2025-09-01 # used below as ${since}; replace it with --var since=2025-11-01

datasets:
  customers:
    path: customers.csv # a file, a folder or a glob, relative to this file
    key: [customer_id] # identifies a row, so that a decision follows it from load to load
    checks:
      # A row rule passes or fails each row.
      - id: reachable
        description: We can contact every customer in at least one way.
        rule: any_not_null
        fields: [email, phone]
        tags: [contact] # run these alone with --select tag:contact

      - id: known_country
        description: Countries are ISO codes of places that we ship to.
        rule: valid_values
        field: country
        allowed: [US, CA, GB, DE, FR, NL]

      - id: email_format
        rule: regex
        field: email
        pattern: '[^@\s]+@[^@\s,]+\.[a-z]+'
        full_match: true
        coverage: 99% # a few slips are tolerated, and can still be browsed
        tags: [contact]

      # A metric rule holds one number to `must_be`.
      - id: newsletter_answered
        rule: null_percentage
        field: newsletter
        must_be: {at_most: 2}
        severity: warn # reported, but the exit code stays 0

      # Without an id, a check is named dataset.rule.fields.
      - {rule: unique, field: customer_id}
      - {rule: duplicate_count, field: email, ignore_nulls: true}
      - {rule: string_length, field: name, must_be: {between: [3, 60]}}
      - {rule: blank_count, field: name, trim: true}
      - {rule: format, field: phone, is: phone}
      - {rule: required_values, field: tier, values: [basic, plus, pro]}

  orders:
    path: orders.csv
    key: [order_id]
    computed: # extra fields in SQL, usable like any other
      expected_total: ROUND(subtotal - discount, 2)
    checks:
      - id: total_adds_up
        description: The total is the subtotal less the discount.
        rule: expression
        expression: ABS(total - expected_total) < 0.005

      - id: known_customer
        description: Every order belongs to a customer.
        rule: reference
        field: customer_id
        target: {dataset: customers, field: customer_id}

      - id: trackable
        description: What has left the building has a tracking number.
        rule: not_null
        field: tracking
        filter: status IN ('shipped', 'delivered', 'returned') # only these rows are evaluated

      - id: loaded
        description: Every order has reached the warehouse.
        rule: reference
        field: order_id
        target: {dataset: warehouse_orders, field: order_id}
        tags: [warehouse]

      - id: copied_faithfully
        description: What has reached the warehouse has the same values there.
        rule: data_diff
        target: {dataset: warehouse_orders}
        fields: [customer_id, placed_at, status, sku, total] # by default all that both sides have
        changes: [added, changed] # `loaded` reports the rows that are missing
        tags: [warehouse]

      - id: enough_orders
        rule: row_count
        filter: placed_at >= '${since}'
        must_be: {at_least: 500}

      - {rule: reference, field: sku, target: {dataset: products, field: sku}}
      - {rule: null_count, field: placed_at}
      - {rule: min_value, field: quantity, must_be: {at_least: 1}}
      - {rule: max_value, field: total, must_be: {below: 1000}}
      - {rule: average, field: total, must_be: {between: [40, 80]}}
      - {rule: median, field: total, must_be: {between: [20, 80]}}
      - {rule: percentile, field: total, at: 99, must_be: {below: 500}}
      - {rule: sequence, field: order_id, step: 1}
      - {rule: standard_deviation, field: total, must_be: {below: 100}}
      - rule: schema
        columns: {order_id: integer, placed_at: timestamp, status: text, total: any}

  payments:
    path: payments.csv
    key: [payment_id]
    checks:
      - id: charged_once
        description: No charge is booked twice.
        rule: unique
        field: reference

      # In a query, the datasets are the tables. This one returns the rows that are wrong...
      - id: paid_in_full
        description: The payments for an order add up to its total.
        rule: custom_sql
        query: |
          SELECT o.order_id, o.total, ROUND(SUM(p.amount), 2) AS paid, COUNT(p.payment_id) AS payments,
                 MAX(p.gateway) AS gateway
          FROM orders AS o
          LEFT JOIN payments AS p ON p.order_id = o.order_id
          WHERE o.status <> 'cancelled'
          GROUP BY o.order_id, o.total
          HAVING ABS(COALESCE(SUM(p.amount), 0) - o.total) >= 0.005
          ORDER BY o.order_id

      # ...and this one a number.
      - id: card_share
        rule: custom_sql
        returns: number
        query: SELECT ROUND(100 * AVG(CASE WHEN method = 'card' THEN 1 ELSE 0 END), 1) FROM payments
        must_be: {between: [50, 85]}

      - id: cancelled_unpaid
        description: Nobody pays for an order that was cancelled.
        rule: not_exists_in
        field: order_id
        target: {dataset: orders, filter: status = 'cancelled'}

      - {rule: dependency, field: method, determined_by: [order_id]}
      - {rule: sum, field: amount, must_be: {above: 100000}}
      - {rule: unique_count, field: gateway, must_be: {equal: 3}}

  products:
    path: products.csv
    key: [sku]
    checks:
      - id: plausible_weight
        description: Nothing that we sell weighs more than a parcel may.
        rule: range
        field: weight_kg
        must_be: {above: 0, at_most: 30}

      - id: prices_checked
        description: Prices are compared with the suppliers' lists every quarter.
        rule: freshness
        field: price_checked
        max_age: 13w
        severity: warn

      - {rule: blank_percentage, field: name}
      - {rule: field_count, must_be: {equal: 7}}

  # The warehouse's copy of the orders. A reconciliation measures the same thing on two datasets.
  warehouse_orders:
    path: warehouse_orders.parquet
    # table: analytics.sales.orders   would name it in copied SQL, in place of the file
    key: [order_id]
    checks:
      - id: same_row_count
        rule: row_count_reconciliation
        target: {dataset: orders}
        tags: [warehouse]

      - id: same_revenue
        rule: sum_reconciliation
        field: total
        target: {dataset: orders}
        max_difference: 0.1%
        tags: [warehouse]

      - {rule: average_reconciliation, field: total, target: {dataset: orders}, max_difference: 1%}
      - {rule: unique_count_reconciliation, field: sku, target: {dataset: orders}}
      - {rule: duplicate_count_reconciliation, field: order_id, target: {dataset: orders}}

  # Nobody wrote a check for what went wrong here. A monitor learns what each day is like from the days before it.
  visits:
    path: visits.csv
    key: [visit_id]
    time: day # the field that says when a row happened
    checks:
      - id: usual_visits
        description: Each day's visits look like those of the days before.
        rule: monitor

      # Any metric can be judged by group or by period, and can learn its own bounds.
      - {id: time_on_site, rule: average, field: seconds, group_by: [device], must_be: {between: [60, 180]}}
      - {id: daily_pages, rule: sum, field: pages, every: day, must_be: usual}
