import torch
from pytorch_optimizer import SOAP

from heatvae.surrogate.soap import EPSILON, LONGEST_AXIS, Soap


def test_it_follows_the_published_implementation():
    """The shapes give covariances of full rank, without which the eigenbases are not unique."""
    shapes = (5,), (6, 6), (3, 4, 5), (LONGEST_AXIS + 1, 3), (2, LONGEST_AXIS + 1, 3)
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in shapes]
    theirs = [weight.detach().clone().requires_grad_() for weight in ours]
    options = {"weight_decay": 0, "max_precondition_dim": LONGEST_AXIS, "eps": EPSILON}
    for weights, optimizer in ((ours, Soap(ours, 0.1)), (theirs, SOAP(theirs, 0.1, **options))):
        torch.manual_seed(1)
        for _ in range(35):
            for weight in weights:
                weight.grad = weight.detach() + torch.randn_like(weight)
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=0)
