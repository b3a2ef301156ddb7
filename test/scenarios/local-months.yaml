name: a month closes at its own end, whatever its length
contract:
  events: { time: t }
  consumers:
    main: { window: 1mo, timeZone: America/New_York, delay: 1h, allowedLateness: 1d }
steps:
  - event: { t: 2024-02-01T00:00-05:00 }
  - event: { t: 2024-03-01T01:00-05:00 }
  - event: { t: 2024-02-29T23:59-05:00 }
  - restart: true
  - event: { t: 2024-03-02T01:00-05:00 }
  - event: { t: 2024-02-15T12:00-05:00 }
  - event: { t: 2024-04-01T00:00-04:00 }
expect:
  results:
    - { window_start: 2024-02-01T05:00Z, window_end: 2024-03-01T05:00Z, count: 2, unrepaired: 1 }
    - { window_start: 2024-03-01T05:00Z, window_end: 2024-04-01T04:00Z, count: 2 }
    - { window_start: 2024-04-01T04:00Z, window_end: 2024-05-01T04:00Z, count: 1 }
  late:
    - { event_time: 2024-02-15T17:00Z }
