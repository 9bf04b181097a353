# Learns a page's whole layout from ImageNet weights. Its predictions come in reading order.
_BASE_: ../base/layout.yaml
