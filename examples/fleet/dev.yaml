apiVersion: slipway/v1
kind: Cluster
extends: [ibm, dev]
metadata: {name: dev-ibm}
---
apiVersion: slipway/v1
kind: Cluster
extends: [oci, dev]
metadata: {name: dev-oci}
---
apiVersion: slipway/v1
kind: Cluster
extends: [huawei, dev]
metadata: {name: dev-huawei}
---
apiVersion: slipway/v1
kind: Cluster
extends: [otc, dev]
metadata: {name: dev-otc}
---
apiVersion: slipway/v1
kind: Cluster
extends: [vkcs, dev]
metadata: {name: dev-vkcs}
