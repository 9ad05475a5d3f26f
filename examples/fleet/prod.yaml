apiVersion: slipway/v1
kind: Cluster
extends: [ibm, prod]
metadata: {name: prod-ibm}
---
apiVersion: slipway/v1
kind: Cluster
extends: [oci, prod]
metadata: {name: prod-oci}
---
apiVersion: slipway/v1
kind: Cluster
extends: [huawei, prod]
metadata: {name: prod-huawei}
---
apiVersion: slipway/v1
kind: Cluster
extends: [otc, prod]
metadata: {name: prod-otc}
---
apiVersion: slipway/v1
kind: Cluster
extends: [vkcs, prod]
metadata: {name: prod-vkcs}
---
apiVersion: slipway/v1
kind: Cluster
extends: [ibm, prod]
metadata: {name: shop}
spec:
  pools: [{name: web, sizePerZone: 3}]
---
apiVersion: slipway/v1
kind: Cluster
extends: [otc, prod]
metadata: {name: billing}
spec:
  pools: [{name: web, zones: [{name: eu-de-02}]}]
  addons: [{name: metrics-server}]
---
apiVersion: slipway/v1
kind: Cluster
extends: [oci, prod]
metadata: {name: reports}
spec:
  pools: [{name: web, labels: {tier: {$remove: true}}}]
