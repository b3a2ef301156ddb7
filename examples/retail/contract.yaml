# Billing for two bars, in London and Dublin, whose tills amend, void and refund receipts.
transform: ./rates.js

fields:
  basket: sum(lines.map(l, l.price * l.qty))
  net: "type == 'refund' ? -basket : basket"
  net_eur: round(net * eur_rate, 2)

events:
  time: sold_at
  arrival: received_at
  id: receipt
  revision: updated_at
  deleted: status == 'void'

watermark:
  delay: 5m

consumers:
  # A business day runs from 04:00 to 04:00 by the clock on the wall.
  takings:
    key: [store, currency]
    where: type != 'training'
    window: 1d
    offset: 4h
    timeZone: Europe/London
    allowedLateness: 2h
    measures:
      receipts: count
      revenue: sum(net)
      tipped: count(tip)
      guests: distinct(card)
      usual: median(basket)

  # The books add what they are sent, in euros, by the week.
  books:
    where: type != 'training'
    window: 1w
    offset: 4h
    timeZone: Europe/London
    sink: additive
    measures: { revenue_eur: sum(net_eur) }

  # How busy each bar is, over the last three hours.
  pace:
    key: store
    where: type == 'sale'
    window: 1h
    rolling: [3h]
    measures: { sales: count, latest: last(basket) }
