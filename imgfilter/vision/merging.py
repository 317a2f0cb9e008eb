"""SigLIP's image encoder with token merging (Bolya et al., "Token Merging: Your ViT But Faster", 2023).

Each layer joins the patches that it finds most alike, such as those of a sky, so later layers have less to do. A joined
token counts for as many patches as it holds.
"""

from typing import Any

import torch
from torch.nn import functional

# The share of the patches that is merged away in each twelfth of the layers. It leaves 44% of the arithmetic.
_SCHEDULE = tuple(count / 196 for count in (24, 24, 22, 20, 16, 14, 12, 10, 8, 6, 4, 0))


def embed_with_merging(encoder: Any, images: Any) -> Any:
    """`encoder` is a `SiglipVisionTransformer`, and `images` has the shape (batch, 3, side, side)."""
    tokens, layers = encoder.embeddings(images), encoder.encoder.layers
    patches, sizes = tokens.shape[1], torch.ones_like(tokens[..., :1])
    for depth, layer in enumerate(layers):
        attended, keys = _attention(layer.self_attn, layer.layer_norm1(tokens), sizes)
        tokens = tokens + attended
        share = _SCHEDULE[depth * len(_SCHEDULE) // len(layers)] * len(_SCHEDULE) / len(layers)
        if count := min(round(share * patches), tokens.shape[1] // 2):
            tokens, sizes = _merged(tokens, sizes, keys, count)
        tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
    tokens, head = encoder.post_layernorm(tokens), encoder.head
    weights = sizes.log().transpose(1, 2).repeat_interleave(head.attention.num_heads, dim=0)
    pooled, _ = head.attention(head.probe.repeat(len(tokens), 1, 1), tokens, tokens, attn_mask=weights)
    return (pooled + head.mlp(head.layernorm(pooled)))[:, 0]


def _attention(layer: Any, tokens: Any, sizes: Any) -> tuple[Any, Any]:
    """The layer's output, and each token's key averaged over the heads, by which tokens are compared."""
    queries, keys, values = (
        project(tokens).unflatten(-1, (layer.num_heads, -1)).transpose(1, 2)
        for project in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    weights = sizes.log().view(len(tokens), 1, 1, -1)
    attended = functional.scaled_dot_product_attention(queries, keys, values, attn_mask=weights)
    return layer.out_proj(attended.transpose(1, 2).flatten(2)), keys.mean(dim=1)


def _merged(tokens: Any, sizes: Any, keys: Any, count: int) -> tuple[Any, Any]:
    """Each even token finds the odd one most like it, and the `count` best pairs become their weighted means."""
    keys = functional.normalize(keys.float(), dim=-1)
    likeness, partners = (keys[:, ::2] @ keys[:, 1::2].transpose(1, 2)).max(dim=-1)
    order = likeness.argsort(dim=-1, descending=True)
    sums = torch.cat([tokens * sizes, sizes], dim=-1)
    even, odd = sums[:, ::2], sums[:, 1::2]

    def rows(places: Any) -> Any:
        return places[..., None].expand(-1, -1, sums.shape[-1])

    leaving, staying = order[:, :count], order[:, count:]
    odd = odd.scatter_add(1, rows(partners.gather(1, leaving)), even.gather(1, rows(leaving)))
    sums = torch.cat([even.gather(1, rows(staying)), odd], dim=1)
    return sums[..., :-1] / sums[..., -1:], sums[..., -1:].contiguous()
