module "oke" {
  source   = "./oke"
  for_each = { shop = "10.96.0.0/16", search = "10.97.0.0/16" }

  name         = each.key
  service_cidr = each.value
}
