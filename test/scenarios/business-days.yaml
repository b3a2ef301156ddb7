name: a business day starts at 04:00 on both sides of a clock change
contract:
  events: { time: t }
  consumers:
    main: { window: 1d, offset: 4h, timeZone: Europe/London, delay: 10m }
steps:
  - event: { t: 2024-10-26T03:59+01:00 }
  - event: { t: 2024-10-26T04:00+01:00 }
  - restart: true
  - event: { t: 2024-10-27T03:59Z }
  - event: { t: 2024-10-27T04:00Z }
expect:
  results:
    - { window_start: 2024-10-25T03:00Z, window_end: 2024-10-26T03:00Z, count: 1 }
    - { window_start: 2024-10-26T03:00Z, window_end: 2024-10-27T04:00Z, count: 2 }
    - { window_start: 2024-10-27T04:00Z, window_end: 2024-10-28T04:00Z, count: 1 }
