name: a week runs from Monday to Monday, through a clock change and a restart
contract:
  events: { time: t }
  consumers:
    main: { window: 1w, timeZone: Europe/Berlin, delay: 2h }
steps:
  - event: { t: 2024-03-24T23:59+01:00 }
  - event: { t: 2024-03-25T00:00+01:00 }
  - restart: true
  - event: { t: 2024-04-01T00:00+02:00 }
  - event: { t: 2024-03-31T23:59+02:00 }
expect:
  results:
    - { window_start: 2024-03-17T23:00Z, window_end: 2024-03-24T23:00Z, count: 1 }
    - { window_start: 2024-03-24T23:00Z, window_end: 2024-03-31T22:00Z, count: 2 }
    - { window_start: 2024-03-31T22:00Z, window_end: 2024-04-07T22:00Z, count: 1 }
