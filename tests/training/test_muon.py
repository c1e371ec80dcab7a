import pytest
import torch

from future_energy_training.network.muon import MuonWithAdam, orthogonalised


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_a_step_keeps_the_gradients_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    result = left.T @ orthogonalised(left * torch.logspace(2, 3, 16) @ right) @ right.T
    assert 0.6 < result.diag().min() < result.diag().max() < 1.25
    torch.testing.assert_close(result, result.diag().diag(), rtol=0, atol=1e-3)


def test_a_gradient_of_zero_moves_nothing():
    assert not orthogonalised(torch.zeros(3, 5)).any()


def test_a_saved_optimiser_goes_on_as_it_would_have():
    def trained(is_reloaded):
        torch.manual_seed(0)
        layer, inputs = torch.nn.Linear(6, 4), torch.randn(32, 6)
        optimizer = MuonWithAdam(layer.parameters(), {layer.weight: 1.0}, lr=0.02)
        for _ in range(60):
            if is_reloaded:
                saved = optimizer.state_dict()
                optimizer = MuonWithAdam(layer.parameters(), {layer.weight: 1.0})
                optimizer.load_state_dict(saved)
            optimizer.zero_grad()
            loss = (layer(inputs) - 0.5 * inputs[:, :4]).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    assert trained(True) == trained(False) < 0.02
